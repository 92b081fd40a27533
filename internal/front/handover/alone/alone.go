// Package alone speeds up a `basisd hook` that found no server. An agent waits on that process, which ends before a garbage
// collection would repay its time. The first would come while the large packages are initialised, and this one comes before them.
package alone

import (
	"os"
	"runtime/debug"
)

func init() {
	if len(os.Args) > 1 && os.Args[1] == "hook" {
		debug.SetGCPercent(800)
	}
}
