package host

import (
	"fmt"
	"sync"

	"github.com/basisd/basisd/internal/config/conf"
)

// WithLastGoodHooks keeps the global and system hooks, and their packages' hooks, in force for workspaces that open while their file is
// empty or gone. All runtimes built from the result share the last good text, in memory. To remove the hooks, write an empty list there.
func (b RuntimeBuilder) WithLastGoodHooks() RuntimeBuilder {
	b.lastGood = new(sync.Map)
	return b
}

// lastGood takes the operator's file of hooks or packages, and returns the one to read in its place, if there is one.
func (d *discovery) lastGood(f *conf.File, list string) *conf.File {
	memory, key := d.runtime.lastGood, [2]string{d.folder(f.Scope), list}
	if memory == nil || f.Scope == conf.Workspace || len(f.Problems) > 0 {
		return nil
	}
	if f.Root.Get(list) != nil {
		memory.Store(key, f)
		return nil
	}
	kept, ok := memory.Load(key)
	if !ok {
		return nil
	}
	good := kept.(*conf.File)
	const format = "%s is missing or empty, so its last good %s still apply: to remove them, %s"
	d.site.Log.Warn(fmt.Sprintf(format, good.Path, list, toEmpty[list]))
	return conf.Parse(good.Path, good.Scope, good.Text)
}
