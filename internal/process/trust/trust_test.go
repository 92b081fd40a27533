package trust_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/internal/process/trust"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func storeOf(t *testing.T, data, root string) *trust.Store {
	t.Helper()
	s, err := trust.For(data, root)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func read(t *testing.T, s *trust.Store) trust.Grants {
	t.Helper()
	grants, err := s.Read()
	if err != nil {
		t.Fatal(err)
	}
	return grants
}

func grant(t *testing.T, s *trust.Store, digest string) {
	t.Helper()
	if err := s.Add([]trust.Grant{{Kind: "tool", Name: "test", Digest: digest}}); err != nil {
		t.Fatal(err)
	}
}

func TestEveryGrantIsRemembered(t *testing.T) {
	s := storeOf(t, t.TempDir(), "/src/api")
	grant(t, s, "old")
	grant(t, s, "new")
	if !read(t, s).Has("old") || !read(t, s).Has("new") || read(t, s).Has("other") {
		t.Errorf("has old %v, new %v, other %v", read(t, s).Has("old"), read(t, s).Has("new"), read(t, s).Has("other"))
	}
	if !read(t, s).Knows("tool", "test") || read(t, s).Knows("hook", "test") {
		t.Error("an entry should be known by its kind and its name together")
	}
}

func TestARunningServerSeesGrantsAndRevocations(t *testing.T) {
	data := t.TempDir()
	server, user := storeOf(t, data, "/src/api"), storeOf(t, data, "/src/api")
	for _, digest := range []string{"first", "second"} {
		if read(t, server).Has(digest) {
			t.Fatalf("%s is trusted before its grant", digest)
		}
		if grant(t, user, digest); !read(t, server).Has(digest) {
			t.Fatalf("the grant of %s went unseen", digest)
		}
	}
	for range 2 { // the second time there is nothing to revoke
		if err := user.Revoke(); err != nil || read(t, server).Has("first") {
			t.Fatalf("Revoke: %v; still trusted: %v", err, read(t, server).Has("first"))
		}
	}
}

// The file's name and its first line are as version 1 wrote them: users' consent lives in such files.
func TestAStoredFileGrantsOnlyWhatCanBeRead(t *testing.T) {
	data := testkit.Dir(t, `
-- trust/7994907367ce8cdd152f9fc8f2b1584c.jsonl --
{"v":1,"repository":"/src/api","time":"2026-01-31T09:00:00Z","kind":"tool","name":"test","digest":"stored"}
{"v":1,"kind":"tool","name":"test","digest":"torn"
`)
	s := storeOf(t, data, "/src/api")
	if err := os.Truncate(s.Path, int64(len(testkit.Read(s.Path))-1)); err != nil {
		t.Fatal(err)
	}
	grant(t, s, "later")
	for digest, want := range map[string]bool{"stored": true, "torn": false, "later": true, "": false} {
		if read(t, s).Has(digest) != want {
			t.Errorf("Has(%q) = %v", digest, !want)
		}
	}
}

func TestOnlyTheUserCanReadTheStore(t *testing.T) {
	s := storeOf(t, t.TempDir(), "/src/api")
	grant(t, s, "digest")
	for path, want := range map[string]os.FileMode{s.Path: 0o600, filepath.Dir(s.Path): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %v", path, info, err, want)
		}
	}
}

func TestWhichFoldersShareConsent(t *testing.T) {
	top := testkit.Dir(t, `
-- main/.git/worktrees/linked/gitdir --
../../../../linked/.git
-- linked/.git --
gitdir: ../main/.git/worktrees/linked
-- claims-the-repository/.git --
gitdir: ../main/.git
-- claims-a-worktree/.git --
gitdir: ../main/.git/worktrees/linked
-- dangling/.git --
gitdir: ../nowhere
-- bare.git/worktrees/a/gitdir --
../../../a/.git
-- bare.git/worktrees/b/gitdir --
../../../b/.git
-- a/.git --
gitdir: ../bare.git/worktrees/a
-- b/.git --
gitdir: ../bare.git/worktrees/b
`)
	for _, c := range []struct {
		trusted, other string
		shared         bool
	}{
		{"main", "linked", true},
		{"linked/service", "main/service", true},
		{"a", "b", true},
		{"main", "main/service", false},
		{"main", "linked/service", false},
		{"main", "a", false},
		{"main", "claims-the-repository", false},
		{"main", "claims-a-worktree", false},
		{"main", "dangling", false},
	} {
		data := t.TempDir()
		grant(t, storeOf(t, data, filepath.Join(top, c.trusted)), "digest")
		if got := read(t, storeOf(t, data, filepath.Join(top, c.other))).Has("digest"); got != c.shared {
			t.Errorf("%s has the consent given to %s: %v, want %v", c.other, c.trusted, got, c.shared)
		}
	}
}
