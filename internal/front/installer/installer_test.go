package installer

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func set[T any](t *testing.T, limit *T, value T) {
	was := *limit
	*limit = value
	t.Cleanup(func() { *limit = was })
}

func resolve(t *testing.T, url string) (Installer, *packages.Package, error) {
	in := Installer{DataDir: t.TempDir(), Log: io.Discard, Received: func(int64) {}}
	scope := Read(t.TempDir(), conf.Global, nil)
	p, _, err := in.Resolve(t.Context(), scope, scope.NewEntry("kit", packages.Source{Git: url, Rev: "v1"}, nil), false)
	return in, p, err
}

func refused(t *testing.T, url, want string) {
	t.Helper()
	in, _, err := resolve(t, url)
	testkit.Contains(t, fmt.Sprint(err), want)
	if left, _ := filepath.Glob(in.DataDir + "/packages/*/*"); len(left) > 0 {
		t.Errorf("left in the store: %q", left)
	}
}

// Locks hold such hashes, so this one may never change.
func TestTheHashOfAPackageIsFixed(t *testing.T) {
	const files = "-- .gitattributes --\n* text eol=crlf\n-- a.b --\n1\n-- a/é \"b --\n2\n-- run --\n#!/bin/sh\n"
	dir := testkit.Dir(t, files)
	testkit.Must(t, exec.Command("ln", "-s", "a.b", dir+"/link").Run())
	_, p, err := resolve(t, testkit.Release(t, dir, "v1", ""))
	testkit.Must(t, err)
	const want = "sha256:5107c6fffad6255fc9f7eda7bd975498b6471d08ad084e54f560e8910dcf4bc6"
	if p.Pin.Hash != want || testkit.Read(p.Dir(), "a.b") != "1\n" {
		t.Errorf("got %s, for\n%s", p.Pin.Hash, testkit.Read(p.Dir(), "../index"))
	}
}

func TestAHugeRepositoryIsRefused(t *testing.T) {
	var noise strings.Builder
	for noise.Len() < 4<<20 {
		noise.WriteString(rand.Text())
	}
	dir := testkit.Release(t, testkit.Dir(t, ""), "v1", "-- a --\n"+noise.String()+"\n-- b --\n-- c --\n")
	url := testkit.GitServer(t, dir).URL + "/.git"
	set(t, &maxFiles, 2)
	refused(t, url, "past the limit of 2 files")
	set(t, &maxBytes, 2<<20)
	refused(t, url, "its files are past the limit of 2 MiB")
	set(t, &maxFetch, 1<<20)
	refused(t, url, "is past the limit of 1 MiB")
}

func TestAServerThatStallsIsGivenUp(t *testing.T) {
	stalls := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer stalls.Close()
	set(t, &fetchTime, 100*time.Millisecond)
	refused(t, stalls.URL, "fetching it took more than 100ms")
}

func TestEntriesThatNoCheckoutWouldMakeAreRefused(t *testing.T) {
	for entries, want := range map[string]string{
		`040000 tree $tree\t..`:                            "leaves the package",
		`040000 tree $tree\t.GIT`:                          "git's own",
		`160000 commit $other\tvendor`:                     "is a submodule",
		`120000 blob $blob\tsame\n040000 tree $tree\tsame`: "file exists",
	} {
		dir := testkit.Dir(t, "")
		craft := exec.Command("sh", "-c", `git init -q && other=$(printf %040d 1) && blob=$(printf .. | git hash-object -w --stdin) &&
			tree=$(printf "100644 blob $blob\tout" | git mktree) && top=$(printf "`+entries+`" |
			git mktree) && git tag v1 $(git -c user.name=a -c user.email=a@example.com commit-tree -m crafted $top)`)
		craft.Dir = dir
		testkit.Must(t, craft.Run())
		refused(t, dir, want)
	}
}

func TestADownloadWithNoEndIsStopped(t *testing.T) {
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, rand.Reader) }))
	defer endless.Close()
	const manifest = "-- plugins.yaml --\n{schema: 1, plugins: {p: {platforms: {'*': {url: '%s', sha256: '%064d'}}}}}"
	in, p, err := resolve(t, testkit.Release(t, testkit.Dir(t, ""), "v1", fmt.Sprintf(manifest, endless.URL, 0)))
	testkit.Must(t, err)
	set(t, &maxDownload, 1<<20)
	testkit.Contains(t, fmt.Sprint(in.Download(t.Context(), p)), "past the limit of 1 MiB")
}
