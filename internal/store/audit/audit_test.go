package audit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
)

const (
	day       = 24 * time.Hour
	retention = 30 * day
)

// now dates the tests' calls, so that midnight cannot fall between two of them.
var now = time.Now()

func TestMain(m *testing.M) {
	testkit.Roles["write-many"] = writeMany
	testkit.Roles["write-forever"] = writeForever
	testkit.Roles["begin-and-exit"] = beginAndExit
	testkit.Main(m)
}

// journal is a log in a new folder, whose methods fail the test on an error.
type journal struct {
	t   *testing.T
	dir string
	w   *audit.Writer
}

func newJournal(t *testing.T) journal {
	dir := audit.Dir(filepath.Join(t.TempDir(), "data"))
	j := journal{t, dir, audit.NewWriter(dir, retention)}
	t.Cleanup(j.w.Close)
	return j
}

var must = testkit.Must

func allowed(id string, at time.Time) audit.Call {
	return audit.Call{ID: id, Time: at, Input: []byte("{}"), Decision: "allow"}
}

func (j journal) begin(id string) { must(j.t, j.w.Begin(allowed(id, now))) }
func (j journal) end(id string)   { must(j.t, j.w.End(id, now, audit.Ending{Outcome: "ok"})) }

func (j journal) call(id string, at time.Time) {
	must(j.t, j.w.Begin(allowed(id, at)))
	must(j.t, j.w.End(id, at, audit.Ending{Outcome: "ok"}))
}

func (j journal) file() string {
	return filepath.Join(j.dir, now.UTC().Format(time.DateOnly)+".jsonl")
}

func (j journal) appendText(text string) {
	f, err := os.OpenFile(j.file(), os.O_WRONLY|os.O_APPEND, 0)
	must(j.t, err)
	defer f.Close()
	_, err = f.WriteString(text)
	must(j.t, err)
}

// reading is a Reader with the calls that it has emitted.
type reading struct {
	audit.Reader
	calls []audit.Call
}

func newReading(dir string) *reading {
	r := &reading{Reader: audit.Reader{Dir: dir}}
	r.Emit = func(c audit.Call) error {
		r.calls = append(r.calls, c)
		return nil
	}
	return r
}

func (j journal) read() *reading {
	r := newReading(j.dir)
	must(j.t, r.ReadAll())
	return r
}

// expect checks the calls so far, written as "id:outcome id:outcome".
func (r *reading) expect(t *testing.T, want string) {
	t.Helper()
	var got []string
	for _, c := range r.calls {
		got = append(got, c.ID+":"+c.Outcome)
	}
	if got := strings.Join(got, " "); got != want {
		t.Errorf("read %q, want %q", got, want)
	}
}

func TestADeletedTenantIsNotToldToRestart(t *testing.T) {
	j := newJournal(t)
	j.begin("first")
	must(t, os.RemoveAll(filepath.Dir(j.dir)))
	call := allowed("second", now)
	testkit.Contains(t, fmt.Sprint(j.w.Begin(call)), "restart basisd")
	call.Tenant = "acme"
	if got := fmt.Sprint(j.w.Begin(call)); got != "the tenant has been deleted, and its log with it" {
		t.Error(got)
	}
}
