package tracing_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/tracing"
	"go.opentelemetry.io/otel"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// allocations counts all that tracing has allocated in this process, by the stacks in the heap's profile.
func allocations() (n int64) {
	runtime.GC()
	runtime.GC() // the profile is up to two cycles old
	size, _ := runtime.MemProfile(nil, true)
	records := make([]runtime.MemProfileRecord, 2*size+100)
	size, _ = runtime.MemProfile(records, true)
	for _, r := range records[:size] {
		for frames, more := runtime.CallersFrames(r.Stack()), true; more; {
			var f runtime.Frame
			if f, more = frames.Next(); strings.HasSuffix(f.File, "/spans.go") || strings.HasSuffix(f.File, "/tracing.go") {
				n += r.AllocObjects
				break
			}
		}
	}
	return n
}

// It is one test, since a global provider cannot be unset.
func TestACallCostsNothingUntilAnEmbedderSetsAProvider(t *testing.T) {
	const parent = "00-11111111111111111111111111111111-2222222222222222-01"
	b := hosttest.Open(t, "-- a --\n-- .basis/hooks.yaml --\n{schema: 1, hooks: [{name: guard, when: '\"b\" in reads', reason: No.}]}")
	cost := func() int64 {
		defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
		runtime.MemProfileRate = 1
		before := allocations()
		if _, err := b.Call(tracing.Under(t.Context(), parent),
			host.Request{Tool: "read_file", Input: []byte(`{"path": "a"}`), Agent: strings.Repeat("€", 999)}); err != nil {
			t.Fatal(err)
		}
		return allocations() - before
	}
	b.Want(host.OK, "read_file", `{"path": "a"}`)
	running := goleak.IgnoreCurrent()
	if n := cost(); n != 0 {
		t.Errorf("with tracing off, it made %d allocations", n)
	}
	goleak.VerifyNone(t, running)

	recorder := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder)))
	if cost() == 0 {
		t.Error("the profile does not see tracing's allocations")
	}
	var names []string
	for _, span := range recorder.Ended() {
		names = append(names, span.Name())
		for _, a := range span.Attributes() {
			if text := a.Value.AsString(); len(text) > 131 || !utf8.ValidString(text) {
				t.Errorf("%s is %q", a.Key, text)
			}
		}
	}
	if !slices.Equal(names, []string{"hook guard", "tool read_file", "execute_tool read_file"}) {
		t.Errorf("the spans are %q", names)
	}
	for given, want := range map[string]string{parent: parent, "nonsense": "", "": ""} {
		if got := tracing.Parent(tracing.Under(t.Context(), given)); got != want {
			t.Errorf("%q came back as %q", given, got)
		}
	}
}
