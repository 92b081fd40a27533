// Package installer does the work of `basisd packages`: it fetches packages with the user's own git, gets their
// plugins' programs, says what they hold, and edits the files that list them. Nothing else in basisd fetches a package.
package installer

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
)

// The limits. Tests lower them.
var (
	maxFetch    int64 = 256 << 20 // what git receives
	maxBytes    int64 = 64 << 20  // a package's files
	maxFiles          = 10_000
	maxDownload int64 = 512 << 20
	fetchTime         = 10 * time.Minute // for a package, or a download
	buildTime         = 30 * time.Minute
)

// Installer fills the stores.
type Installer struct {
	DataDir  string
	Log      io.Writer        // gets a line for each step, and what a build prints
	Received func(size int64) // is told how a transfer grows
	Terminal bool             // git may ask the user for a password
}

// Open returns an entry's files, as they are in its store.
func (in Installer) Open(e packages.Entry) (*packages.Package, error) { return in.store(e).Open(e) }

func (in Installer) store(e packages.Entry) packages.Store {
	return packages.StoreOf(e.Origin.Scope, in.DataDir)
}

func (in Installer) say(e packages.Entry, format string, args ...any) {
	fmt.Fprintf(in.Log, "%s: %s\n", e.Name, fmt.Sprintf(format, args...))
}

// Sync makes sure that the store has the files which an entry is locked to. If it has, nothing is fetched.
func (in Installer) Sync(ctx context.Context, s Scope, e packages.Entry) (*packages.Package, error) {
	if p, err := in.Open(e); e.Pin.Hash == "" || err == nil && p.Check() == nil && p.Confirmed() {
		return p, err
	}
	in.say(e, "fetching %s at %s", e.Pin.Git, e.Pin.Version())
	return in.install(ctx, s, e, e.Pin.Source, func(ctx context.Context, r *remote) (string, error) {
		return r.fetchLocked(ctx, e)
	})
}

// Resolve installs what an entry's source leads to now, and returns it with its new pin. It changes no lock.
// newest is the repository's highest version tag, if it has one.
func (in Installer) Resolve(ctx context.Context, s Scope, e packages.Entry, chooseRev bool) (p *packages.Package, newest string, _ error) {
	in.say(e, "fetching %s", e.Wanted.Git)
	e.Pin = packages.Pin{}
	p, err := in.install(ctx, s, e, e.Wanted, func(ctx context.Context, r *remote) (string, error) {
		if newest = r.newestTag(); chooseRev {
			r.Rev = r.usualRev()
		}
		return r.fetchWanted(ctx, s.signersFile())
	})
	if err == nil {
		p.Wanted = p.Pin.Source
	}
	return p, newest, err
}

// install puts the files of the commit that fetch returns into the store, unless the entry is locked to others.
func (in Installer) install(
	ctx context.Context, s Scope, e packages.Entry, from packages.Source, fetch func(context.Context, *remote) (string, error),
) (*packages.Package, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTime, fmt.Errorf("fetching it took more than %s", fetchTime))
	defer cancel()
	draft, err := in.store(e).Draft(ctx)
	if err != nil {
		return nil, err
	}
	defer draft.Close()
	r, err := in.contact(ctx, from, s.base(), draft.Scratch)
	if err != nil {
		return nil, err
	}
	commit, err := fetch(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := r.unpack(ctx, commit, draft.Files); err != nil {
		return nil, err
	}
	hash, err := draft.Seal()
	if err != nil {
		return nil, err
	}
	if e.Pin.Hash != "" && hash != e.Pin.Hash {
		const format = "its files have the hash %s, and %s expects %s: take the lock back from git, or review them with %s"
		return nil, fmt.Errorf(format, hash, packages.Lock, e.Pin.Hash, e.Command("update "+e.Name))
	}
	if err := draft.Keep(ctx); err != nil {
		return nil, err
	}
	e.Pin = packages.Pin{Source: r.Source, Commit: commit, Hash: hash}
	p, err := in.Open(e)
	if err != nil {
		return nil, err
	}
	return p, p.Confirm()
}

// inRepository matches the variables by which git would reach the user's own repository, as it does in one of its hooks.
var inRepository = regexp.MustCompile(`^GIT_(DIR|WORK_TREE|INDEX_FILE|(ALTERNATE_)?OBJECT_DIRECTOR\w+|COMMON_DIR|SHALLOW_FILE|NAMESPACE)=`)

// asUser returns a command with the user's whole environment, where git and compilers find their settings and credentials.
func asUser(dir string, argv ...string) (child.Command, error) {
	c, err := launch.Site{Root: dir}.Command(launch.Program{Argv: argv, PassEnv: []string{"*"}, Env: map[string]string{"PWD": dir}})
	c.Env = slices.DeleteFunc(c.Env, inRepository.MatchString)
	return c, err
}
