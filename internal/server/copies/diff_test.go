package copies

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func diff(t *testing.T, snapshot, work string) string {
	t.Helper()
	var patch strings.Builder
	must(t, Diff(t.Context(), &patch, snapshot, work))
	return patch.String()
}

func TestATextPatchIsWhatGitWouldWrite(t *testing.T) {
	lines := "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n15\n16\n"
	before := files{"edit": lines, "gone": "a\n", "mode": "a\n", "same": "a\n", "type": "a\n", "was-empty": ""}
	after := files{"edit": strings.NewReplacer("\n2\n", "\ntwo\n", "16\n", "end").Replace(lines),
		"empty": "", "mode": "x a\n", "same": "a\n", "type": "-> same"}
	dir := repository(t, before)
	runGit(t, dir, "", "rm", "-rq", ".")
	runGit(t, plant(t, dir, after), "", "add", "--all")
	equal(t, diff(t, folderOf(t, before), folderOf(t, after)), runGit(t, dir, "", "diff", "--cached", "--full-index", "--no-renames")+"\n")
}

func TestWhatADiffLeavesOut(t *testing.T) {
	outside := folderOf(t, files{"secret": "theirs"})
	snapshot := folderOf(t, files{"a/secret": "ours", "file": "text"})
	work := folderOf(t, files{
		"a/secret": "ours", "file": "text", "pipe": "special", ".git/config": "[core]", "a/.git": "gitdir: x", ".GIT/x": "", "git~1/x": "",
		`b\.git. /x`: "", ".gitmodules": "-> file", "a/node_modules/x": "", "__pycache__/x": "", ".venv/x": "", "dist/x": "", "build/x": "",
	})
	plant(t, work, files{".gitignore": "dist\nbuild"})
	patch := diff(t, snapshot, work)
	for name := range strings.FieldsSeq("pipe .git/ a/.git .gitmodules a/node_modules/ __pycache__/ .venv/ dist/ build/") {
		testkit.Contains(t, patch, fmt.Sprintf("# This patch leaves out %q: ", name))
	}
	equal(t, strings.Count(patch, "diff --git"), 1)

	plant(t, work, files{"a": "-> " + outside, "file": "special", ".gitignore": "*", ".gitattributes": "* -diff"})
	runGit(t, snapshot, diff(t, snapshot, work), "apply")
	equal(t, contents(t, snapshot), files{"a": "-> " + outside, ".gitignore": "*", ".gitattributes": "* -diff"})
}

func TestWorkInABuildFolderIsKeptUnlessGitIgnoresIt(t *testing.T) {
	kept := files{
		".gitignore": "*.o\n/dist/*\n!/dist/notes\n", "build/ci.sh": "x true\n", "build/link": "-> ci.sh",
		"internal/build/deep/v.go": "package deep\n", "dist/notes": "a\n", "top.o": "",
	}
	snapshot, work := folderOf(t, nil), plant(t, folderOf(t, kept), files{"internal/build/deep/v.o": "", "dist/app/main.js": ""})
	patch := diff(t, snapshot, work)
	testkit.Contains(t, patch, `"internal/build/deep/v.o": git ignores it`, `"dist/app/": git ignores it`)
	runGit(t, snapshot, patch, "apply")
	equal(t, contents(t, snapshot), kept)

	testkit.Contains(t, diff(t, t.TempDir(), plant(t, work, numbered("build/%d.o", maxSkipped))), "leaves out 2 more")
}

func TestDiffRefusesBeforeItWrites(t *testing.T) {
	unprivileged(t)
	set(t, &maxNew, 600)
	for why, spoil := range map[string]func(work string){
		"more than 128 MiB": func(work string) { must(t, os.Truncate(work+"/z", 1<<40)) },
		"more than 600 new": func(work string) { plant(t, work, numbered("many/%d", 600)) },
		"over 1024 bytes":   func(work string) { dig(t, work, 300) },
		"cannot read z":     func(work string) { must(t, os.Chmod(work+"/z", 0)) },
	} {
		work := folderOf(t, files{"a": strings.Repeat("more than a buffer\n", 10000), "z": ""})
		spoil(work)
		var patch strings.Builder
		refused(t, Diff(t.Context(), &patch, t.TempDir(), work), why)
		equal(t, patch.Len(), 0)
	}
}

func TestOnlyChangesCountTowardsTheLimits(t *testing.T) {
	set(t, &maxChanged, 10)
	set(t, &maxNew, 1)
	f := files{"a": "longer than the limit", "b": "12345", "c": ""}
	snapshot, work := folderOf(t, f), plant(t, folderOf(t, f), files{"a": "x " + f["a"], "b": "54321", "new": ""})
	testkit.Contains(t, diff(t, snapshot, work), "new mode 100755", "+54321", "b/new")
	refused(t, Diff(t.Context(), io.Discard, snapshot, plant(t, work, files{"c": "1"})), "such as c")
}

func TestDiffStops(t *testing.T) {
	snapshot, work := t.TempDir(), folderOf(t, files{"a": ""})
	r, w := io.Pipe()
	must(t, r.Close())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if a, b := Diff(t.Context(), w, snapshot, work), Diff(ctx, io.Discard, snapshot, work); !errors.Is(a, io.ErrClosedPipe) ||
		!errors.Is(b, context.Canceled) {
		t.Fatalf("got %v and %v", a, b)
	}
}

func TestManySmallEditsStaySmall(t *testing.T) {
	var before strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&before, "func f%d() {\n\told()\n}\n\n", i)
	}
	patch := diff(t, folderOf(t, files{"a": before.String()}), folderOf(t, files{"a": strings.ReplaceAll(before.String(), "old", "new")}))
	equal(t, strings.Count(patch, "\n-"), 1+5000)
}

func TestACopyThatChangesMeanwhile(t *testing.T) {
	outside := folderOf(t, files{"secret": "theirs"})
	snapshot, work := t.TempDir(), folderOf(t, files{".git/secret": "theirs"})
	ctx, cancel := context.WithCancel(t.Context())
	var program sync.WaitGroup
	defer program.Wait()
	defer cancel()
	program.Go(func() {
		for name := work + "/a"; ctx.Err() == nil; {
			for _, create := range []func() error{
				func() error { return os.WriteFile(name, nil, 0o644) },
				func() error { return syscall.Mkfifo(name, 0o644) },
				func() error { return os.Mkdir(name, 0o755) },
				func() error { return os.Symlink(".git", name) },
				func() error { return os.WriteFile(name, nil, 0o644) },
				func() error { return os.Symlink(outside+"/secret", name) },
			} {
				_, _ = os.Remove(name), create()
			}
		}
	})
	for range 2000 {
		var patch strings.Builder
		if err := Diff(t.Context(), &patch, snapshot, work); err != nil {
			refused(t, err, "changed while")
		}
		if strings.Contains(patch.String(), "theirs") {
			t.Fatalf("a link was followed:\n%s", &patch)
		}
	}
}

// The race above is seldom lost, so this is each way of losing it.
func TestAnEntryOfAnotherTypeIsNotOpened(t *testing.T) {
	d, err := openFolder(folderOf(t, files{"dir/file": "", "pipe": "special", "to-dir": "-> dir", "to-file": "-> dir/file"}))
	must(t, err)
	defer d.Close()
	for _, name := range []string{"pipe", "to-dir", "to-file"} {
		_, _, asFile := d.file(name)
		if _, asFolder := d.folder(name); !errors.Is(asFile, errChanged) || !errors.Is(asFolder, errChanged) {
			t.Errorf("%s: %v as a file, %v as a folder", name, asFile, asFolder)
		}
	}
}
