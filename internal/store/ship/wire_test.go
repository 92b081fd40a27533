package ship

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

const denial = `{"v":1,"id":"c1","time":"2026-01-31T10:00:00Z","agent":"a","tool":"t","session":"s","decision":"deny","outcome":"denied"}`

func sample(texts ...string) Batch {
	b, at := Batch{Machine: "0123456789abcdef0123", Host: "laptop", User: `CORP\zoë`, Version: "1.0"}, audit.Position{}
	for _, text := range texts {
		line := audit.NewLine("2026-01-31", at, []byte(text+"\n"))
		b.Lines, at = append(b.Lines, line), line.End
	}
	return b
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestABatchComesBackAsItWent(t *testing.T) {
	for _, b := range []Batch{sample(), sample(denial, "", "\x00\x00", "torn \xc3"+denial, "\r")} {
		for kind, body := range map[string][]byte{Protobuf: must(Encode(b)), JSON + "; a=b": must(protojson.Marshal(request(b)))} {
			got, err := Decode(kind, body)
			if diff := cmp.Diff([]Batch{b}, got); err != nil || diff != "" {
				t.Error(kind, err, diff)
			}
		}
	}
}

func TestTheFullestRequestIsTaken(t *testing.T) {
	b := sample(slices.Repeat([]string{denial}, MaxLines)...)
	for kind, body := range map[string][]byte{Protobuf: must(Encode(b)), JSON: must(protojson.Marshal(request(b)))} {
		if _, err := Decode(kind, body); err != nil {
			t.Error(kind, err)
		}
	}
}

func TestWhatASIEMFiltersBy(t *testing.T) {
	var got []string
	b := sample(denial, `{"v":1,"id":"c2","outcome":"ok"}`, `{"v":1,"id":"c3","waiting":{"id":"c3","decision":"ask"}}`,
		`{"v":1,"ref":"r","ran":"ok"}`, "{")
	for _, r := range request(b).ResourceLogs[0].ScopeLogs[0].LogRecords {
		text := fmt.Sprint(r.EventName, " ", r.SeverityText, " ", r.TimeUnixNano/1e9)
		for _, a := range r.Attributes[2:] {
			text += " " + a.Key + "=" + a.Value.GetStringValue()
		}
		got = append(got, text)
	}
	if diff := cmp.Diff([]string{
		"basisd.call.decision WARN 1769853600 gen_ai.tool.call.id=c1 gen_ai.agent.name=a gen_ai.tool.name=t gen_ai.conversation.id=s " +
			"basisd.decision=deny basisd.outcome=denied",
		"basisd.call.outcome INFO 0 gen_ai.tool.call.id=c2 basisd.outcome=ok",
		"basisd.call.waiting INFO 0 gen_ai.tool.call.id=c3 basisd.decision=ask",
		"basisd.call.report INFO 0 basisd.ref=r basisd.ran=ok",
		"basisd.log.torn WARN 0",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAMalformedRequestIsRefusedWhole(t *testing.T) {
	for want, spoil := range map[string]func(*Batch){
		`resource 2: basisd.machine.id is ""`:     func(b *Batch) { b.Machine = "" },
		`resource 2: basisd.machine.id is "../x"`: func(b *Batch) { b.Machine = "../x" },
		"resource 2: host.name is not plain":      func(b *Batch) { b.Host = "a\x00b" },
		"resource 2: user.name is not plain":      func(b *Batch) { b.User = strings.Repeat("u", maxName+1) },
		`log record 3: basisd.log.day is "../x"`:  func(b *Batch) { b.Lines[1].Day = "../x" },
		`log record 3: basisd.log.at: "-1:`:       func(b *Batch) { b.Lines[1].At.Offset = -1 },
		"log record 3: basisd.log.at is the":      func(b *Batch) { b.Lines[1].At.Offset = 0 },
		"log record 3: its body has a newline":    func(b *Batch) { b.Lines[1].Text = []byte("a\nb\n") },
		"over 10000 log records":                  func(b *Batch) { b.Lines = sample(make([]string, MaxLines)...).Lines },
		"over 16 MiB":                             func(b *Batch) { b.Lines[1].Text = make([]byte, MaxBytes) },
	} {
		b := sample(denial, denial)
		spoil(&b)
		got, err := Decode(Protobuf, append(must(Encode(sample(denial))), must(Encode(b))...))
		if got != nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %d batches and %v, want %s", len(got), err, want)
		}
	}
	parsed := request(sample(denial))
	parsed.ResourceLogs[0].ScopeLogs[0].LogRecords[0].Body = nil
	for _, c := range [][3]string{
		{Protobuf, string(must(proto.Marshal(parsed))), "neither a string nor bytes"},
		{Protobuf, "\x0a\x05", "not OTLP logs"}, {JSON, "[", "not OTLP logs"}, {"text/plain", "", "the content type must be"},
	} {
		if _, err := Decode(c[0], []byte(c[1])); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("got %v, want %s", err, c[2])
		}
	}
}

func TestTinyPartsCannotFillMemory(t *testing.T) {
	within := func(inner []byte, fields ...protowire.Number) []byte {
		for _, field := range slices.Backward(fields) {
			inner = protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), inner)
		}
		return inner
	}
	many := func(part string) []byte { return bytes.Repeat([]byte(part), (MaxBytes-1000)/len(part)) }
	for i, c := range []struct {
		kind string
		body []byte
	}{
		{Protobuf, within(many("\x12\x00"), 1, 2)},
		{Protobuf, within(many("\x1a\x00"), 1, 1, 3)},
		{Protobuf, within(nil, append([]protowire.Number{1, 2, 2, 5}, slices.Repeat([]protowire.Number{5, 1}, 500)...)...)},
		{JSON, fmt.Appendf(nil, `{"resourceLogs":[{"scopeLogs":[{"logRecords":[%s{}]}]}]}`, many("{},"))},
		{JSON, fmt.Appendf(nil, `{"resourceLogs":[{"resource":{"entityRefs":[{"idKeys":[%s""]}]}}]}`, many(`"",`))},
		{JSON, fmt.Appendf(nil, `{"x":%s`, many(`[`))},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Decode(c.kind, c.body)
		if runtime.ReadMemStats(&after); err == nil || after.TotalAlloc-before.TotalAlloc > MaxBytes {
			t.Errorf("case %d: %v, after allocating %d bytes", i, err, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func FuzzDecode(f *testing.F) {
	b := sample(denial, "\xff")
	f.Add(false, must(Encode(b)))
	f.Add(true, must(protojson.Marshal(request(b))))
	f.Fuzz(func(t *testing.T, isJSON bool, body []byte) {
		batches, _ := Decode(map[bool]string{false: Protobuf, true: JSON}[isJSON], body)
		for _, b := range batches {
			again, err := Decode(Protobuf, must(Encode(b)))
			if diff := cmp.Diff([]Batch{b}, again); err != nil || diff != "" {
				t.Error(err, diff)
			}
		}
	})
}
