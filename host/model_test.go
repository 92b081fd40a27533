package host_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/declared"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/tool"
)

var modelNames = []string{"a", "b", "c", "d", "e"}

// Random opens, reloads, closes and calls, judged by a model of the ledger's rules. With
// one goroutine the model predicts every refusal; with many it checks what must never happen.
func TestLedgerModel(t *testing.T) {
	for _, mode := range []audience.Mode{audience.Exclusive, audience.Scoped} {
		for seed, workers := range []int{1, 1, 8, 8} {
			t.Run(fmt.Sprintf("mode %d, seed %d", mode, seed), func(t *testing.T) {
				w := newWorld(t, mode, workers == 1)
				var wg sync.WaitGroup
				for i := range workers {
					wg.Go(func() { w.play(rand.New(rand.NewPCG(uint64(seed), uint64(i))), 600/workers) })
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

	files sync.Mutex // held from writing a manifest until it has been read

	mu    sync.Mutex
	opens []*open // each from after its Open until before its Close
}

// open is the model of one open workspace.
type open struct {
	*host.Workspace
	dir   string
	tools map[string]string // by name: what it says, which for a declared tool is its version
	busy  sync.RWMutex      // a reload waits for calls, so that the model knows what each must find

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
		case move < 6:
			w.reload(r, o)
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
	w.withManifest(r, o.dir, o.tools, func() { o.Workspace, err = b.Open(w.t.Context()) })

	w.mu.Lock()
	defer w.mu.Unlock()
	_, refused := errors.AsType[*audience.ConflictError](err)
	switch clashes := w.clashes(o, o.tools, false); {
	case err == nil && !clashes:
		w.opens = append(w.opens, o)
	case refused && (clashes || !w.exact):
		w.refused.Add(1)
	default:
		w.t.Errorf("opening %v: got %v, and the model says clash=%v", o.tools, err, clashes)
	}
}

// withManifest has read run while the directory's manifest holds a random version of the tool "f", or none.
func (w *world) withManifest(r *rand.Rand, dir string, tools map[string]string, read func()) {
	w.files.Lock()
	defer w.files.Unlock()
	delete(tools, "f")
	file := manifest(".basis", "")
	if version := r.IntN(4); version < 2 {
		tools["f"] = fmt.Sprint(dir, " v", version)
		file = manifest(".basis", tools["f"], "f")
	}
	testkit.Write(w.t, dir, file)
	read()
}

func (w *world) reload(r *rand.Rand, o *open) {
	o.busy.Lock()
	defer o.busy.Unlock()
	tools := maps.Clone(o.tools)
	var err error
	w.withManifest(r, o.dir, tools, func() { err = o.Reload(w.t.Context()) })

	w.mu.Lock()
	defer w.mu.Unlock()
	_, refused := errors.AsType[*audience.ConflictError](err)
	switch clashes := w.clashes(o, tools, true); {
	case err == nil && (!clashes || !w.exact):
		o.tools = tools
	case !w.exact && (refused || errors.Is(err, host.ErrClosed)), refused && clashes:
	default:
		w.t.Errorf("reloading to %v: got %v, and the model says clash=%v", tools, err, clashes)
	}
}

// clashes is the ledger's rules, for an open that wants these tools.
func (w *world) clashes(o *open, tools map[string]string, reloading bool) bool {
	for name, mine := range tools {
		var siblings []string
		for _, other := range w.opens {
			theirs, held := other.tools[name]
			switch {
			case other == o || !held || name == "f" && !w.exact: // with reloads under way, who holds f is not known
			case other.dir == o.dir:
				siblings = append(siblings, theirs)
			case w.mode == audience.Exclusive:
				return true
			}
		}
		if !reloading && len(siblings) > 0 && !slices.Contains(siblings, mine) {
			return true
		}
	}
	return tools["e"] != ""
}

func (w *world) close(o *open) {
	w.mu.Lock()
	w.opens = slices.DeleteFunc(w.opens, func(other *open) bool { return other == o })
	w.mu.Unlock()
	_ = o.Close()
}

func (w *world) call(r *rand.Rand, o *open) {
	o.busy.RLock()
	defer o.busy.RUnlock()
	request := host.Request{Tool: string("abcdef"[r.IntN(6)]), Agent: []string{"banned", "a", "b"}[r.IntN(3)]}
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
