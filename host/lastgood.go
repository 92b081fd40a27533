package host

import (
	"fmt"
	"sync"

	"github.com/basisd/basisd/internal/config/conf"
)

// WithLastGoodHooks keeps the global and system hooks, and their packages' hooks, in force for workspaces that open while their file is
// empty, gone or broken. All runtimes built from the result share the last good text, in memory. An empty list there removes the hooks.
func (b RuntimeBuilder) WithLastGoodHooks() RuntimeBuilder {
	b.lastGood = new(sync.Map)
	return b
}

// lastGood takes the operator's file of hooks or packages, and returns the one to read in its place, if there is one.
func (d *discovery) lastGood(f *conf.File, list string) *conf.File {
	if !d.mayRemember(f) || isGood(f, list) {
		return nil
	}
	kept, ok := d.runtime.lastGood.Load([2]string{d.folder(f.Scope), list})
	if !ok {
		return nil
	}
	good := kept.(*conf.File)
	if len(f.Problems) > 0 {
		d.site.Log.Warn(fmt.Sprintf("%s is broken, so its last good %s still apply", good.Path, list), "error", configError(f.Problems))
	} else {
		const format = "%s is missing or empty, so its last good %s still apply: to remove them, %s"
		d.site.Log.Warn(fmt.Sprintf(format, good.Path, list, toEmpty[list]))
	}
	return conf.Parse(good.Path, good.Scope, good.Text)
}

// keepIfGood remembers such a file, once its entries have been checked.
func (d *discovery) keepIfGood(f *conf.File, list string) {
	if d.mayRemember(f) && isGood(f, list) {
		d.runtime.lastGood.Store([2]string{d.folder(f.Scope), list}, f)
	}
}

func (d *discovery) mayRemember(f *conf.File) bool {
	return d.runtime.lastGood != nil && f.Scope != conf.Workspace
}

func isGood(f *conf.File, list string) bool { return len(f.Problems) == 0 && f.Root.Get(list) != nil }
