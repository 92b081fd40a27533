package guard

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/policy/action"
	"github.com/basisd/basisd/tool"
)

// chooseRoot returns the folder whose policy is to judge a call, or "" for the current one. An editor can
// have several open. Of those that the call touches, one that objects to it counts before one that does not.
func (g Guard) chooseRoot(ctx context.Context, r *agents.Request) string {
	if len(r.Roots) < 2 {
		return cmp.Or(r.Roots...)
	}
	t := r.Describe()
	var paths []string
	if in, err := tool.ParseInput(r.Input); err == nil && t.Plan != nil {
		plan, _ := t.Plan(in)
		a := action.Of(plan, "/")
		paths = slices.Concat(a.Writes, a.Reads, []string{plan.Dir})
	}
	var touched []string
	for _, path := range append(paths, r.Dir) {
		if root := nearest(r.Roots, filepath.Join("/", path)); root != "" && !slices.Contains(touched, root) {
			touched = append(touched, root)
		}
	}
	if len(touched) > 1 {
		for _, root := range touched[1:] {
			if g.objects(ctx, root, hostRequest(r, t)) && !g.objects(ctx, touched[0], hostRequest(r, t)) {
				return root
			}
		}
	}
	return cmp.Or(append(touched, r.Roots...)...)
}

func nearest(roots []string, path string) (found string) {
	for _, root := range roots {
		canonical, _ := folders.Canonical(root)
		if len(root) > len(found) && (folders.Holds(canonical, path) || folders.Holds(root, path)) {
			found = root
		}
	}
	return found
}

func (g Guard) objects(ctx context.Context, root string, request host.Request) bool {
	p, err := g.Find(root)
	if err != nil {
		return true
	}
	w, err := p.Builder.WithHooksOnly().Open(ctx)
	if err != nil {
		return true
	}
	defer w.Close()
	verdict, err := w.Decide(ctx, request)
	return err != nil || verdict.Decision != hooks.Allow
}
