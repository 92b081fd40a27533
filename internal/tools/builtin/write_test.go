package builtin

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestWrite(t *testing.T) {
	dir := testkit.Dir(t, "")
	for _, path := range []string{"a/b/c.txt", "-rf", "日本 語", "two\nlines", strings.Repeat("n", 255)} {
		for _, content := range []string{"\uFEFFa\r\nb\x00", ""} {
			succeed(t, dir, "write_file", object{"path": path, "content": content})
			data, err := os.ReadFile(filepath.Join(dir, path))
			must(t, err)
			equal(t, string(data), content)
		}
	}
	equal(t, succeed(t, dir, "write_file", `{"path":"a/b/c.txt","content":"é"}`), "wrote 2 bytes to a/b/c.txt\n")
	equal(t, entries(t, dir+"/a/b"), []string{"c.txt"})
}

func TestTheModeIsKept(t *testing.T) {
	dir := holding(t, "")
	for _, mode := range []fs.FileMode{0o600, 0o755, 0o666} {
		must(t, os.Chmod(dir+"/f", mode))
		succeed(t, dir, "write_file", `{"path":"f","content":"a"}`)
		succeed(t, dir, "edit_file", `{"path":"f","old":"a","new":"b"}`)
		info, err := os.Stat(dir + "/f")
		must(t, err)
		equal(t, info.Mode(), mode)
	}
}

func TestAReadOnlyFileIsRefused(t *testing.T) {
	dir := holding(t, "kept")
	must(t, os.Chmod(dir+"/f", 0o444))
	refuseWrites(t, dir, "f", "it is read-only")
	equal(t, testkit.Read(dir, "f"), "kept")
}

func TestAHardLinkOutsideIsLeftAlone(t *testing.T) {
	dir := holding(t, "kept")
	must(t, os.Link(dir+"/f", dir+"/../twin"))
	succeed(t, dir, "write_file", `{"path":"f","content":"changed"}`)
	equal(t, testkit.Read(dir, "../twin"), "kept")
}

func init() {
	// The limit would hold for every test in this process, so it gets its own.
	testkit.Roles["write-past-limit"] = func() {
		_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 10, Max: 10})
		_, err := call(context.Background(), os.Args[1], "write_file", `{"path":"f","content":"more than ten bytes"}`)
		fmt.Print(err)
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	dir := holding(t, "kept")
	testkit.Contains(t, succeed(t, dir, Execute, object{"argv": testkit.Command("write-past-limit", dir)}),
		`cannot write \"f\": file too large`)
	equal(t, testkit.Read(dir, "f"), "kept")
	equal(t, entries(t, dir), []string{"f"})
}

func TestAWriteDoesNotWaitForever(t *testing.T) {
	dir := holding(t, "kept")
	folder, err := os.Open(dir)
	must(t, err)
	defer folder.Close()
	must(t, syscall.Flock(int(folder.Fd()), syscall.LOCK_EX))
	synctest.Test(t, func(t *testing.T) {
		refuse(t, dir, "write_file", `{"path":"f","content":"changed"}`, "keeps its folder locked")
	})
	equal(t, testkit.Read(dir, "f"), "kept")
}
