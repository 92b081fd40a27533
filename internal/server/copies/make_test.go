package copies

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"
)

func TestFolder(t *testing.T) {
	outside := folderOf(t, files{"secret": "theirs"})
	kept := files{
		"main.go": "package main\n", "run": "x #!/bin/sh\n", "empty": "", "src/build": "a file, not a folder",
		"large": strings.Repeat("abcdefg", chunk), "exact": strings.Repeat("a", chunk), "caf\xe9\n": "odd",
		"out": "-> " + outside, "loop": "-> loop", "up": "-> ..", ".gitignore": "/build\ndist",
	}
	source := plant(t, folderOf(t, kept), files{
		".git/config": "", "a/.venv/x": "", "a/b/__pycache__/x": "", "a/b/node_modules/x": "",
		"build/x": "", "dist/x": "", "pipe": "special", "src/.git": "gitdir: elsewhere",
	})
	before := contents(t, source)
	var last Report
	m := try(t, spec(t, source, ""), Options{OnProgress: func(files int, bytes int64) { last = Report{Files: files, Bytes: bytes} }})
	must(t, m.err)
	equal(t, contents(t, m.work), kept)
	equal(t, m.Skipped, []string{".git", "a/.venv", "a/b/__pycache__", "a/b/node_modules", "build", "dist", "pipe", "src/.git"})
	want := Report{Files: len(kept), Bytes: int64(8*chunk + len(outside) + 63)}
	equal(t, Report{Files: m.Files, Bytes: m.Bytes}, want)
	equal(t, last, want)

	must(t, os.WriteFile(m.work+"/main.go", []byte("changed in place"), 0))
	equal(t, contents(t, m.snapshot), kept)
	equal(t, contents(t, source), before)
}

func TestBuildFoldersAreCopiedUnlessIgnoredOrLarge(t *testing.T) {
	kept := files{".gitignore": "*.o\n/web/dist\n", "build/ci.sh": "x true\n", "internal/build/v.go": "package build\n", "top.o": ""}
	source := plant(t, folderOf(t, kept), files{
		"build/a.o": strings.Repeat("o", 2000), "web/dist/x": "", "dist/big": strings.Repeat("x", 190),
	})
	plant(t, source, numbered("many/build/%d", 30))
	m := try(t, spec(t, source, ""), Options{MaxBytes: 950, MaxFiles: 100})
	must(t, m.err)
	equal(t, contents(t, m.work), kept)
	equal(t, m.Skipped, []string{"build/a.o", "dist", "many/build", "web/dist"})

	plant(t, m.work, files{"build/ci.sh": "x false\n", "build/a.o": "built again"})
	runGit(t, source, diff(t, m.snapshot, m.work), "apply")
	equal(t, contents(t, source)["build/ci.sh"], "x false\n")
}

func TestModesAreKept(t *testing.T) {
	unprivileged(t)
	source := folderOf(t, files{"locked/file": "", "shared": "", "setuid": ""})
	defer func() { must(t, Remove(source)) }()
	must(t, os.Chmod(source+"/locked/file", 0o400), os.Chmod(source+"/locked", 0o555),
		os.Chmod(source+"/shared", 0o666), os.Chmod(source+"/setuid", 0o755|fs.ModeSetuid))
	m := mustMake(t, spec(t, source, ""))
	for name, want := range (files{
		"..": "drwx------", ".": "drwx------", "locked": "dr-xr-xr-x", "locked/file": "-r--------",
		"shared": "-rw-rw-rw-", "setuid": "-rwxr-xr-x",
	}) {
		info, err := os.Stat(m.work + "/" + name)
		must(t, err)
		equal(t, name+" "+info.Mode().String(), name+" "+want)
	}
}

func TestBadFolders(t *testing.T) {
	unprivileged(t)
	source := folderOf(t, files{"a/fine": "", "b/file": "", "pipe": "special"})
	for _, name := range []string{"/missing", "/a/fine", "/pipe"} {
		refused(t, try(t, spec(t, source+name, ""), Options{}).err, "there is no folder at "+source+name)
	}
	for _, name := range []string{"/b/file", "/b", ""} {
		must(t, os.Chmod(source+name, 0))
		refused(t, try(t, spec(t, source, ""), Options{}).err, "cannot read "+source+name+": permission denied")
		must(t, os.Chmod(source+name, 0o700))
	}
	deep := folderOf(t, files{strings.Repeat("folder/", 150) + "file": ""})
	refused(t, try(t, spec(t, deep, ""), Options{}).err, "over 1024 bytes")
}

func TestCaps(t *testing.T) {
	s := spec(t, folderOf(t, files{"a": "12345", "b/c": "12345"}), "")
	must(t, try(t, s, Options{MaxBytes: 10, MaxFiles: 2}).err)
	refused(t, try(t, s, Options{MaxBytes: 9}).err, "BASIS_WORKSPACE_MAX_MB")
	refused(t, try(t, s, Options{MaxFiles: 1}).err, "limit of 1 files")

	dir := folderOf(t, files{"sparse": ""})
	must(t, os.Truncate(dir+"/sparse", 1<<40))
	refused(t, try(t, spec(t, dir, ""), Options{}).err, "limit of 50 MiB")
	refused(t, try(t, spec(t, folderOf(t, files{"a/b/c/d": ""}), ""), Options{MaxFiles: 2}).err, "limit of 2 folders")
	equal(t, len(mustMake(t, spec(t, folderOf(t, numbered("%d/.venv/x", 120)), "")).Skipped), maxSkipped)
}

func TestAFileThatGrowsMeetsTheCap(t *testing.T) {
	dir := folderOf(t, files{"log": strings.Repeat("a", 2*chunk)})
	grow := func(int, int64) { must(t, os.Truncate(dir+"/log", 1<<40)) }
	refused(t, try(t, spec(t, dir, ""), Options{MaxBytes: 1 << 20, OnProgress: grow}).err, "limit of 1 MiB")
}

func TestNever(t *testing.T) {
	home := folderOf(t, files{"code/a": "", "data/tenants/key": "secret", "alias": "-> data"})
	o := Options{Never: []string{home + "/missing", home + "/alias"}}
	for _, name := range []string{"/data", "/data/tenants", "/alias/tenants"} {
		refused(t, try(t, spec(t, home+name, ""), o).err, "never copied")
	}
	m := try(t, spec(t, home, ""), o)
	equal(t, contents(t, m.work), files{"code/a": "", "alias": "-> data"})
	equal(t, m.Skipped, []string{"data"})
}

func TestACopyInsideItsSourceIsNotCopied(t *testing.T) {
	dir := folderOf(t, files{"a": ""})
	report, err := Make(t.Context(), spec(t, dir, ""), dir+"/work", dir+"/snapshot", Options{})
	must(t, err)
	equal(t, report, Report{Files: 1, Skipped: []string{"snapshot", "work"}})
}

func TestMakeKeepsAFolderThatIsInItsWay(t *testing.T) {
	want := files{"snapshot/a": "earlier work"}
	dir := folderOf(t, maps.Clone(want))
	_, err := Make(t.Context(), spec(t, "demo:notes-api", ""), dir+"/work", dir+"/snapshot", Options{})
	if _, gone := os.Stat(dir + "/work"); !errors.Is(err, fs.ErrExist) || gone == nil {
		t.Fatalf("got %v; the work folder: %v", err, gone)
	}
	equal(t, contents(t, dir), want)
}

func TestCancellingLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	dir := t.TempDir()
	_, err := Make(ctx, spec(t, "demo:notes-api", ""), dir+"/work", dir+"/snapshot", Options{OnProgress: func(int, int64) { cancel() }})
	if left, _ := os.ReadDir(dir); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Fatalf("got %v, and it left %v", err, left)
	}
}
