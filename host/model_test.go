package host_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/declared"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/testkit"
	"github.com/basisd/basisd/internal/testkit/hosttest"
	"github.com/basisd/basisd/tool"
)

var modelNames = []string{"a", "b", "c", "d", "e"}

// Random opens, closes and calls, judged by a model of the ledger's rules. With
// one goroutine the model predicts every refusal; with many it checks what must never happen.
func TestLedgerModel(t *testing.T) {
	for _, mode := range []audience.Mode{audience.Exclusive, audience.Scoped} {
		for seed, workers := range []int{1, 1, 8, 8} {
			t.Run(fmt.Sprintf("mode %d, seed %d", mode, seed), func(t *testing.T) {
				w := newWorld(t, mode, workers == 1)
				var wg sync.WaitGroup
				for i := range workers {
					wg.Go(func() { w.play(rand.New(rand.NewPCG(uint64(seed), uint64(i))), 1000/workers) })
				}
				wg.Wait()
				if w.ran.Load() == 0 || w.refused.Load() == 0 {
					t.Errorf("%d calls ran and %d opens were refused: the run proved nothing", w.ran.Load(), w.refused.Load())
				}
			})
		}
	}
}

type world struct {
	t       *testing.T
	mode    audience.Mode
	exact   bool
	runtime *host.Runtime
	dirs    []string
	passed  sync.Map // the ids of the calls that the interceptor allowed

	ran, refused, serial atomic.Int64

	mu    sync.Mutex
	opens []*open // each from after its Open until before its Close
}

// open is the model of one open workspace.
type open struct {
	*host.Workspace
	dir   string
	tools map[string]string // by name: what it says, which for a declared tool is its version
}

func newWorld(t *testing.T, mode audience.Mode, exact bool) *world {
	w := &world{t: t, mode: mode, exact: exact}
	for range 3 {
		w.dirs = append(w.dirs, testkit.Dir(t, ""))
	}
	w.runtime = build(t, hosttest.New(t, "").Runtime.WithLedger(mode).WithTool(w.native("e", "global")).
		WithInterceptor(hooks.Interceptor{Name: "guard", Func: func(_ context.Context, r hooks.Request) (hooks.Answer, error) {
			if r.Agent == "banned" {
				return hooks.Answer{Decision: hooks.Deny}, nil
			}
			w.passed.Store(r.CallID, true)
			return hooks.Answer{Decision: hooks.Allow}, nil
		}}))
	return w
}

func (w *world) native(name, text string) tool.Tool {
	return tool.Func(name, "d", func(_ context.Context, call tool.Call, _ struct{}) (string, error) {
		if _, ok := w.passed.Load(call.ID); !ok {
			w.t.Errorf("%s ran without its hook", name)
		}
		return text, nil
	})
}

func (w *world) play(r *rand.Rand, steps int) {
	for range steps {
		w.mu.Lock()
		var o *open
		if len(w.opens) > 0 {
			o = w.opens[r.IntN(len(w.opens))]
		}
		w.mu.Unlock()
		switch move := r.IntN(10); {
		case o == nil || move < 3:
			w.open(r)
		case move < 5:
			w.close(o)
		default:
			w.call(r, o)
		}
	}
}

func (w *world) open(r *rand.Rand) {
	o := &open{dir: w.dirs[r.IntN(len(w.dirs))], tools: map[string]string{}}
	b := host.NewWorkspaceBuilder(o.dir).WithRuntime(w.runtime)
	for _, i := range r.Perm(len(modelNames))[:1+r.IntN(2)] {
		name := modelNames[i]
		if r.IntN(2) == 0 {
			o.tools[name] = fmt.Sprint("native ", w.serial.Add(1)) // equal to no other
			b = b.WithTool(w.native(name, o.tools[name]))
		} else {
			o.tools[name] = fmt.Sprint(o.dir, " v", r.IntN(2))
			b = b.WithTools(declared.Tool{Name: name, Description: "d", Command: declared.Words("printf", "%s", o.tools[name])})
		}
	}
	var err error
	o.Workspace, err = b.Open(w.t.Context())

	w.mu.Lock()
	defer w.mu.Unlock()
	_, refused := errors.AsType[*audience.ConflictError](err)
	switch clashes := w.clashes(o); {
	case err == nil && !clashes:
		w.opens = append(w.opens, o)
	case refused && (clashes || !w.exact):
		w.refused.Add(1)
	default:
		w.t.Errorf("opening %v: got %v, and the model says clash=%v", o.tools, err, clashes)
	}
}

func (w *world) clashes(o *open) bool {
	for name, mine := range o.tools {
		for _, other := range w.opens {
			if theirs, held := other.tools[name]; held && (other.dir == o.dir && theirs != mine || other.dir != o.dir && w.mode == audience.Exclusive) {
				return true
			}
		}
	}
	return o.tools["e"] != ""
}

func (w *world) close(o *open) {
	w.mu.Lock()
	w.opens = slices.DeleteFunc(w.opens, func(other *open) bool { return other == o })
	w.mu.Unlock()
	_ = o.Close()
}

func (w *world) call(r *rand.Rand, o *open) {
	request := host.Request{Tool: modelNames[r.IntN(len(modelNames))], Agent: []string{"banned", "a", "b"}[r.IntN(3)]}
	text, want := o.tools[request.Tool], host.OK
	if request.Tool == "e" {
		text = "global"
	}
	if text == "" {
		want = host.Unknown
	} else if request.Agent == "banned" {
		want = host.Denied
	}

	result, err := o.Call(w.t.Context(), request)
	switch got := host.OutcomeOf(result, err); {
	case errors.Is(err, host.ErrClosed) && !w.exact:
	case got != want || got == host.OK && result.Text() != text:
		w.t.Errorf("%+v on %v: got %s %q, %v; want %s %q", request, o.tools, got, result.Text(), err, want, text)
	case got == host.OK:
		w.ran.Add(1)
	}
}
