package ship

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/hashicorp/go-hclog"
	service "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"
)

const key = "k3y-of-this-machine"

// rig is a log, and a receiver that needs no network, so that tests can run on synctest's clock.
type rig struct {
	t       *testing.T
	dataDir string
	now     time.Time
	said    bytes.Buffer
	log     hclog.Logger

	mu       sync.Mutex
	answer   func(http.ResponseWriter, Batch) (accepted bool) // may be nil
	batches  []Batch
	attempts []time.Time
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, dataDir: t.TempDir(), now: time.Now()}
	r.log = hclog.New(&hclog.LoggerOptions{Output: &r.said})
	return r
}

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	body, w := io.Reader(req.Body), httptest.NewRecorder()
	if req.Header.Get("Content-Encoding") == "gzip" {
		body = must(gzip.NewReader(body))
	}
	b := must(Decode(req.Header.Get("Content-Type"), must(io.ReadAll(body))))[0]
	if r.attempts = append(r.attempts, time.Now()); r.answer == nil || r.answer(w, b) {
		r.batches = append(r.batches, b)
	}
	return w.Result(), nil
}

func (r *rig) requests() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.attempts)
}

func (r *rig) answerWith(answer func(http.ResponseWriter, Batch) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func refuse(code int, body string, header ...string) func(http.ResponseWriter, Batch) bool {
	return func(w http.ResponseWriter, _ Batch) bool {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
		return false
	}
}

// endpoint takes variables as NAME=VALUE, without OTEL_EXPORTER_OTLP_.
func endpoint(settings ...string) (*Endpoint, error) {
	env := map[string]string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		env["OTEL_EXPORTER_OTLP_"+name] = value
	}
	return EndpointFrom(func(name string) string { return env[name] })
}

func (r *rig) shipper(settings ...string) *Shipper {
	to := must(endpoint(append([]string{"ENDPOINT=http://receiver.test/" + key, "HEADERS=Authorization=Bearer%20" + key}, settings...)...))
	to.client.Transport = r
	return &Shipper{DataDir: r.dataDir, To: to, Version: "1", Log: r.log}
}

func (r *rig) ship(want int, settings ...string) {
	r.t.Helper()
	if sent, err := r.shipper(settings...).Once(r.t.Context()); err != nil || sent != (Sent{Lines: want}) {
		r.t.Fatalf("sent %+v, %v; want %d lines", sent, err, want)
	}
}

func (r *rig) write(daysAgo, calls, size int) {
	w := audit.NewWriter(audit.Dir(r.dataDir), 0)
	defer w.Close()
	for range calls {
		input := fmt.Appendf(nil, `{"a":"%s"}`, strings.Repeat("x", size))
		testkit.Must(r.t, w.Begin(audit.Call{ID: "id", Time: r.now.AddDate(0, 0, -daysAgo), Input: input, Decision: "deny"}))
	}
}

func (r *rig) today() string {
	return filepath.Join(audit.Dir(r.dataDir), r.now.UTC().Format(time.DateOnly)+".jsonl")
}

// hasAllOnce checks that the receiver has the log, in order, from one machine.
func (r *rig) hasAllOnce() {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	var got, want []audit.Head
	for _, b := range r.batches {
		for _, line := range b.Lines {
			got = append(got, audit.Head{Day: line.Day, Position: line.End})
		}
		if b.Machine != r.batches[0].Machine {
			r.t.Error("the machine's id changed")
		}
	}
	for _, day := range must(audit.Days(audit.Dir(r.dataDir))) {
		for line := range audit.Follow(audit.Dir(r.dataDir), day, audit.Cursor{}) {
			want = append(want, audit.Head{Day: day, Position: line.End})
		}
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("the receiver has %d lines, which are not the log's %d", len(got), len(want))
	}
}

func TestEachLineIsSentOnce(t *testing.T) {
	for _, setting := range []string{"PROTOCOL=", "PROTOCOL=http/json", "COMPRESSION=gzip"} {
		r := newRig(t)
		r.ship(0, setting)
		r.write(1, batchLines+1, 1)
		r.write(0, 12, 60_000)
		r.ship(batchLines+13, setting)
		r.write(1, 1, 1) // the outcome of a call that began yesterday
		r.ship(1, setting)
		r.ship(0, setting)
		var sizes []int
		for _, b := range r.batches {
			sizes = append(sizes, len(b.Lines))
		}
		if fmt.Sprint(sizes) != "[0 1000 1 8 4 1 0]" || r.said.Len() > 0 {
			t.Errorf("%s: batches of %v, and said %q", setting, sizes, &r.said)
		}
	}
}

func TestEachEndpointHasItsOwnCursors(t *testing.T) {
	r := newRig(t)
	r.write(0, 3, 1)
	r.ship(3)
	r.ship(3, "LOGS_ENDPOINT=http://other.test/?key="+key)
	r.ship(0, "HEADERS=Authorization=another")
	again := r.shipper()
	again.Again = true
	if first, second := must(again.Once(t.Context())), must(again.Once(t.Context())); first.Lines != 3 || second.Lines != 0 {
		t.Error(first, second)
	}
	r.ship(0, "LOGS_ENDPOINT=http://other.test/?key="+key)
	if text := testkit.Read(r.dataDir, "ship", stateFile); !strings.HasPrefix(text, `{"v":1,`) || strings.Contains(text, key) {
		t.Error(text)
	}
}

func TestARefusalLosesNothingAndShowsNoKey(t *testing.T) {
	const kind = "Content-Type"
	badData := string(must(proto.Marshal(&status.Status{Message: "bad data"})))
	for want, answer := range map[string]func(http.ResponseWriter, Batch) bool{
		"401 Unauthorized: Bearer [redacted]?": refuse(401, `{"error":{"code":"x","message":"Bearer `+key+`?"}}`, kind, JSON),
		"400 Bad Request: bad data":            refuse(400, badData, kind, Protobuf),
		"503 Service Unavailable: busy":        refuse(503, `{"code":14,"message":"busy"}`, kind, JSON),
		"500 Internal Server Error: a":         refuse(500, "a\x1b[2J\nb"+strings.Repeat("c", 1<<20), kind, "text/plain"),
		"has /v1/logs added":                   refuse(404, ""),
		"/v1/tenants/ID/logs":                  refuse(404, ""),
		"follows no redirect":                  refuse(307, "", "Location", "http://elsewhere.test/"),
		"with a web page":                      refuse(200, "<html>Log in", kind, "text/html; charset=utf-8"),
	} {
		r := newRig(t)
		r.write(0, 2, 1)
		r.answerWith(answer)
		_, err := r.shipper().Once(t.Context())
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, key) || strings.ContainsAny(text, "\x1b\n") ||
			len(text) > 1000 || len(r.attempts) != 1 {
			t.Errorf("after %d requests got %.1000q, want %q", len(r.attempts), text, want)
		}
		r.answerWith(nil)
		r.ship(2)
	}
}

func TestAPartialSuccessIsReportedAndNotRepeated(t *testing.T) {
	r := newRig(t)
	r.write(0, 3, 1)
	partly := &service.ExportLogsServiceResponse{
		PartialSuccess: &service.ExportLogsPartialSuccess{RejectedLogRecords: 1, ErrorMessage: "old"},
	}
	r.answerWith(refuse(200, string(must(proto.Marshal(partly))), "Content-Type", Protobuf))
	if sent := must(r.shipper().Once(t.Context())); sent != (Sent{Lines: 2, Lost: 1}) {
		t.Error(sent)
	}
	testkit.Contains(t, r.said.String(), "rejected 1 of 3 records", ": old")
	r.ship(0)
}

func TestABatchThatIsTooLargeIsHalved(t *testing.T) {
	r := newRig(t)
	r.write(0, 11, 1)
	r.answerWith(func(w http.ResponseWriter, b Batch) bool { return len(b.Lines) <= 2 || refuse(413, "")(w, b) })
	r.ship(11)
	r.hasAllOnce()
}

func TestALineThatIsTooLongIsLeftOut(t *testing.T) {
	r := newRig(t)
	r.write(0, 1, 1)
	long := strings.Repeat("x", maxLine-1) + "\n"
	testkit.Must(t, os.WriteFile(r.today(), []byte(testkit.Read(r.today())+"x"+long+long+"half a li"), 0o600))
	if sent := must(r.shipper().Once(t.Context())); sent != (Sent{Lines: 2, Lost: 1}) {
		t.Error(sent)
	}
	testkit.Contains(t, r.said.String(), "over 4 MiB long, and is left out")
	r.ship(0)
}

func TestARewrittenDayIsSentAgain(t *testing.T) {
	r := newRig(t)
	r.write(1, 1, 1)
	r.write(0, 3, 1)
	r.ship(4)
	_, rest, _ := strings.Cut(testkit.Read(r.today()), "\n")
	testkit.Must(t, os.WriteFile(r.today(), []byte(rest), 0o600))
	r.ship(2)
	r.ship(0)
	if strings.Count(r.said.String(), "has been rewritten") != 1 {
		t.Error(&r.said)
	}
}

func TestRetentionOfWhatWasNeverShipped(t *testing.T) {
	for _, c := range []struct{ shipped, unshipped, warnings int }{{2, 0, 0}, {1, 1, 1}, {0, 2, 1}} {
		r := newRig(t)
		r.write(10, c.shipped, 1)
		r.ship(c.shipped)
		r.write(10, c.unshipped, 1)
		testkit.Write(t, audit.Dir(r.dataDir), "-- retention --\n48h")
		r.write(0, 1, 1)
		r.ship(1)
		r.ship(0)
		kept := testkit.Read(r.dataDir, "ship", stateFile)
		if strings.Count(r.said.String(), "never shipped") != c.warnings || strings.Count(kept, `"at"`) != 1 {
			t.Errorf("%+v: said %q, and kept %s", c, &r.said, kept)
		}
	}
}

func TestShippersAtOnce(t *testing.T) {
	r := newRig(t)
	r.write(1, 5, 1)
	r.write(0, 5, 1)
	second := &rig{t: t, dataDir: r.dataDir, log: r.log}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { must(r.shipper().Once(t.Context())) })
		wg.Go(func() { must(second.shipper("ENDPOINT=http://other.test").Once(t.Context())) })
	}
	wg.Wait()
	r.hasAllOnce()
	second.hasAllOnce()
}

func TestAStateThatCannotBeReadStopsShipping(t *testing.T) {
	for text, want := range map[string]string{`{"v":2,"machine":[]}`: "update it", `{"v":1,"mach`: "is damaged", `{"v":1}`: "is damaged"} {
		r := newRig(t)
		testkit.Write(t, r.dataDir, "-- ship/state.json --\n"+text)
		if _, err := r.shipper().Once(t.Context()); !strings.Contains(fmt.Sprint(err), want) || len(r.attempts) > 0 {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestTheFirstVersionOfTheStateStillOpens(t *testing.T) {
	r := newRig(t)
	testkit.Write(t, r.dataDir, "-- audit/2026-01-31.jsonl --\na\nb\n-- ship/state.json --\n"+
		`{"v":1,"machine":"0123456789abcdef0123","endpoints":{"482b122fa4c28e55":{"days":{"2026-01-31":{"at":"`+audit.Position{}.String()+
		`","end":"2:64f5793b201c211072cc4c622e04bf326e2737f175f3a20619c48966b8bfffd8"}}}}}`)
	if r.ship(1, "ENDPOINT=http://receiver.test"); r.batches[0].Machine != "0123456789abcdef0123" {
		t.Error(r.batches[0].Machine)
	}
}

func TestFollowingThroughAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		ctx, stop := context.WithCancel(t.Context())
		var wg sync.WaitGroup
		requestsIn := func(d time.Duration, least, most int) {
			t.Helper()
			before := r.requests()
			time.Sleep(d)
			synctest.Wait()
			if n := r.requests() - before; n < least || n > most {
				t.Errorf("%d requests in %v, want %d to %d", n, d, least, most)
			}
		}
		wg.Go(func() { r.shipper().Follow(ctx) })
		synctest.Wait()
		requestsIn(3*time.Minute+time.Second/2, 3, 3)

		r.write(0, 2, 1)
		requestsIn(2*time.Second, 1, 1)

		r.answerWith(refuse(503, ""))
		r.write(0, 2, 1)
		requestsIn(10*time.Minute, 10, 20)
		r.answerWith(refuse(429, "", "Retry-After", "600"))
		requestsIn(5*time.Minute, 1, 1)
		r.answerWith(nil)
		r.write(0, 2, 1)
		requestsIn(4*time.Minute, 0, 0)
		requestsIn(3*time.Minute, 1, 3)

		stop()
		wg.Wait()
		if r.hasAllOnce(); strings.Count(r.said.String(), "\n") != 3 {
			t.Errorf("want each failure once, and the recovery, but it said:\n%s", &r.said)
		}
	})
}
