package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/front/guard"
	"github.com/basisd/basisd/internal/front/handover"
	"github.com/basisd/basisd/internal/front/handover/listener"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/plain"
)

// These bear on every run of `basisd hook`, whatever the policy.
var (
	hookFolders   = []string{"HOME", "TMPDIR", "BASIS_CONFIG_DIR", "BASIS_DATA_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"}
	hookVariables = []string{"BASIS_TRUST", "BASIS_LOG_DAYS", "COPILOT_CLI", "TZ", "OTEL_*"}
)

// hookServer answers for `basisd hook` processes. It declines whatever it might not judge exactly as they would.
type hookServer struct {
	*app   // with the flags of a hook that was given none
	root   string
	warm   guard.Warm
	latest atomic.Pointer[place] // whose records of consent apply
}

// serveHooks lets the hooks of the workspace at root hand their requests to this process. Without it they are only slower.
func (a *app) serveHooks(ctx context.Context, root string) (stop func()) {
	if a.noDiscovery { // this process is to start nothing of the repository's
		return func() {}
	}
	s := &hookServer{app: &app{log: a.log, flags: flags{trustAll: trustedByVariable(), approve: approvePrompt}}, root: root}
	stopListening, err := listener.Start(ctx, root, func(ctx context.Context, r handover.Request, answer func(handover.Answer) bool) {
		if err := s.handle(ctx, r, answer); err != nil {
			a.log.Debug("a hook is left to judge its call alone", "reason", err)
		}
	})
	if err != nil {
		a.log.Debug("hooks cannot hand their calls to this server", "error", err)
		return func() {}
	}
	return func() {
		stopListening()
		s.warm.Close()
	}
}

// handle returns why it has declined, if it has.
func (s *hookServer) handle(ctx context.Context, from handover.Request, answer func(handover.Answer) bool) error {
	ctx, cancel := withHookDeadline(ctx, time.Now())
	defer cancel()
	env := environment(from.Env)
	agent := agents.Find(from.Agent)
	if agent == nil {
		return errors.New("it names no agent")
	}
	text, _, undecoded := transform.Bytes(unicode.BOMOverride(transform.Nop), from.Input) // as readStdin does
	r, err := agent.ReadIn(text, func(name string) string { return env[name] })
	if undecoded != nil || err != nil {
		return errors.New("its request cannot be read")
	}
	if err := checkVariables(env, append(slices.Clone(hookFolders), r.Agent.SettingsVariable()), hookVariables); err != nil {
		return err
	}
	p, err := s.find(from.Dir, r.Roots)
	if err != nil {
		return err
	}
	if guard.Holds(r) {
		return errors.New("an output is held for it, which would be lost with this process")
	}
	w, release, err := s.warm.Open(ctx, p)
	if err != nil {
		return err
	}
	defer release()
	if err := checkVariables(env, nil, w.HookVariables()); err != nil {
		return err
	}

	ctx, draft := audit.WithDraft(ctx)
	var once sync.Once
	taken := false
	g := s.hookGuard(from.Standby, from.Stalled)
	p.Opened, g.Process = w, from.PID
	g.Find = func(string) (guard.Place, error) { return p, nil }
	g.Deliver = func(ruling agents.Ruling) bool {
		once.Do(func() {
			if taken = answer(wordAnswer(ctx, r, ruling, draft)); taken {
				draft.Written()
			}
		})
		return taken
	}
	g.Deliver(awaitRuling(ctx, g, r, nil))
	return nil
}

func wordAnswer(ctx context.Context, r *agents.Request, ruling agents.Ruling, draft *audit.Draft) (a handover.Answer) {
	var err error
	if a.Stdout, err = r.Answer(unlessEnded(ctx, ruling)); err != nil {
		var failure bytes.Buffer
		fmt.Fprintln(plain.Writer{To: &failure}, "basisd:", err)
		a.Failure = failure.Bytes()
	}
	a.LogFile, a.Records = draft.Lines()
	return a
}

// find is findForHook, for a process in another folder.
func (s *hookServer) find(dir string, roots []string) (guard.Place, error) {
	if len(roots) > 1 {
		return guard.Place{}, errors.New("its agent has several folders open")
	}
	if project := cmp.Or(roots...); filepath.IsAbs(project) {
		dir = project
	} else {
		dir += "/" + project // not Join, whose tidying would take "link/.." for the link's own parent
	}
	start, err := folders.Canonical(dir)
	if err != nil {
		return guard.Place{}, err
	}
	if root, err := rootAbove(start); err != nil || root != s.root {
		return guard.Place{}, cmp.Or(err, fmt.Errorf("its workspace is %s", root))
	}
	p, err := s.quietPlaceAt(s.root)
	if err != nil {
		return guard.Place{}, err
	}
	builder := p.builder
	if s.latest.Store(&p); !s.trustAll {
		builder = builder.WithGate(func(e host.Entry) error { return s.latest.Load().gate(e) })
	}
	return guard.Place{Root: s.root, Start: start, Builder: builder, Hooks: p.hooks}, nil
}

func environment(pairs []string) map[string]string {
	env := make(map[string]string, len(pairs))
	for _, pair := range slices.Backward(pairs) { // as for os.Getenv, the first counts
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

// checkVariables finds a variable that means something else to another process: one of dirs, or one that matches a pattern.
func checkVariables(theirs map[string]string, dirs, patterns []string) error {
	for _, name := range dirs {
		if dir := theirs[name]; dir != "" && !filepath.IsAbs(dir) {
			return fmt.Errorf("%s is a relative path", name)
		}
	}
	ours, patterns := environment(os.Environ()), slices.Concat(dirs, patterns)
	for _, pair := range [][2]map[string]string{{ours, theirs}, {theirs, ours}} {
		for name, value := range pair[0] {
			matches := func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }
			if other, set := pair[1][name]; (!set || other != value) && slices.ContainsFunc(patterns, matches) {
				return fmt.Errorf("it has another %s", name)
			}
		}
	}
	return nil
}
