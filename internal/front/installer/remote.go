package installer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/process/git"
	"github.com/basisd/basisd/internal/text/spell"
)

const (
	tags     = "refs/tags/"
	branches = "refs/heads/"
)

// remote is a source whose server has answered, and an empty repository to fetch it into.
type remote struct {
	packages.Source
	repo     git.Repo
	refs     map[string]string // ids, by full name
	head     string            // the default branch
	versions []string          // the tags that look like one, the highest first
	received func(size int64)
}

// IsVersion reports whether a tag names a release, as v1.4.0 does.
var IsVersion = regexp.MustCompile(`^v?\d+(\.\d+)*$`).MatchString

// contact lists a repository's refs. base is where a relative path to it starts.
func (in Installer) contact(ctx context.Context, from packages.Source, base, scratch string) (*remote, error) {
	dir := filepath.Join(scratch, "repository")
	if _, err := os.Stat(base); err != nil { // as before the first of the user's packages
		base = scratch
	}
	program, err := asUser(base, "git")
	if err != nil {
		return nil, err
	}
	program.Env, program.Terminal = append(program.Env, "GIT_DIR="+dir), in.Terminal
	r := &remote{Source: from, repo: git.Repo{Dir: dir, Program: program}, refs: map[string]string{}, received: in.Received}
	listing, err := r.repo.Run(ctx, "ls-remote", "--symref", "--sort=-version:refname", "--", from.Git, "HEAD", tags+"*", branches+"*")
	if failed, ok := errors.AsType[*git.Error](err); ok {
		return nil, fmt.Errorf("cannot reach %s: check that `git ls-remote` can, with your credentials (%w)", from.Git, failed)
	} else if err != nil {
		return nil, err
	}
	format := "sha1"
	for line := range strings.Lines(listing) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if branch, ok := strings.CutPrefix(id, "ref: "+branches); ok && name == "HEAD" {
			r.head = branch
		} else if r.refs[name] = id; len(id) == 64 {
			format = "sha256"
		}
		if tag, ok := strings.CutPrefix(name, tags); ok && IsVersion(tag) {
			r.versions = append(r.versions, tag)
		}
	}
	return r, r.repo.Init(ctx, "--object-format="+format)
}

func (r *remote) newestTag() string { return cmp.Or(r.versions...) }

// usualRev is for a user who has named none.
func (r *remote) usualRev() string { return cmp.Or(r.newestTag(), r.head) }

var commitID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// fetchWanted returns the commit that the source's rev leads to. A tag comes before a branch of its name, as it does in git.
func (r *remote) fetchWanted(ctx context.Context, signers string) (commit string, err error) {
	rev := cmp.Or(r.Rev, "HEAD")
	names := []string{tags + rev, branches + rev, rev}
	switch i := slices.IndexFunc(names, func(name string) bool { return r.refs[name] != "" }); {
	case i >= 0:
		rev = names[i]
		commit, err = r.fetch(ctx, r.refs[rev], rev)
	case commitID.MatchString(rev):
		commit, err = r.fetch(ctx, rev, rev)
	}
	if err == nil && commit == "" {
		err = r.unknown(rev)
	}
	if err == nil && signers != "" {
		err = r.verifyTag(ctx, rev, signers)
	}
	return commit, err
}

func (r *remote) unknown(rev string) error {
	if len(r.refs) == 0 {
		return fmt.Errorf("%s has no commits: push the package first", r.Git)
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(r.refs)) {
		names = append(names, strings.TrimPrefix(strings.TrimPrefix(name, tags), branches))
	}
	hint := "has it been pushed?"
	if meant := cmp.Or(spell.Closest(rev, names), r.usualRev()); meant != "" {
		hint = fmt.Sprintf("did you mean %q?", meant)
	}
	return fmt.Errorf("%s has no tag, branch or commit %q: %s", r.Git, rev, hint)
}

// fetchLocked goes by the commit alone, so that a tag which has moved changes nothing.
func (r *remote) fetchLocked(ctx context.Context, e packages.Entry) (string, error) {
	commit, err := r.fetch(ctx, e.Pin.Commit, e.Pin.Commit)
	if err == nil && commit == "" {
		const format = "%s no longer has the commit %s: have it pushed again, or move on with %s"
		err = fmt.Errorf(format, r.Git, e.Pin.Commit, e.Command("update "+e.Name))
	}
	return commit, err
}

// fetch gets an object by its name, and returns its commit, or "" if the repository has no such thing.
func (r *remote) fetch(ctx context.Context, id, name string) (commit string, _ error) {
	fits := func(size int64) bool {
		r.received(size)
		return size <= maxFetch
	}
	err := r.repo.Fetch(ctx, fits, "--depth=1", "--", r.Git, name)
	if _, refused := errors.AsType[*git.Error](err); refused { // a server need not give a commit by its id, or without its history
		err = r.repo.Fetch(ctx, fits, "--", r.Git, "+"+branches+"*:"+branches+"*", "+"+tags+"*:"+tags+"*")
	}
	if errors.Is(err, git.ErrTooLarge) {
		return "", fmt.Errorf("%s is past the limit of %d MiB: give the package a repository of its own", r.Git, maxFetch>>20)
	} else if err != nil {
		return "", err
	}
	commit, _ = r.repo.Run(ctx, "rev-parse", "--quiet", "--verify", id+"^{commit}")
	return strings.TrimSpace(commit), context.Cause(ctx)
}
