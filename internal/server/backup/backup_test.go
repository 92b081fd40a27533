package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/server/copies"
	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/tools/oauth"
)

var must = testkit.Must

func TestMain(m *testing.M) { testkit.Main(m) }

const work = "tenants/acme/work/s/"

func newData(t *testing.T) string {
	dir := testkit.Dir(t, "-- audit/day.jsonl --\nlogged\n-- "+work+"run.sh --\n#!/bin/sh\n")
	t.Cleanup(func() { must(t, copies.Remove(dir)) })
	db, err := openDatabase(t, dir)
	must(t, err)
	_, err = records.New(db).AddTenant(t.Context(), "acme", "hash", records.Settings{})
	must(t, err, db.Close())
	return dir
}

func openDatabase(t *testing.T, dir string) (*database.DB, error) {
	return database.Open(t.Context(), filepath.Join(dir, database.Name))
}

func create(t *testing.T, dir string) (archive []byte, warnings string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "backup")
	must(t, Create(t.Context(), dir, file, func(path, why string) { warnings += path + ": " + why + "\n" }))
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is %v, %v", info, err)
	}
	return []byte(testkit.Read(file)), warnings
}

// tree describes each entry that a restore replaces.
func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, _ error) error {
		name := strings.TrimPrefix(path, dir+"/")
		switch target, _ := os.Readlink(path); {
		case path == dir || stays(strings.Split(name, "/")[0]):
		case strings.HasPrefix(name, database.Name): // whose bytes a backup does not keep
		case info.Mode().IsRegular():
			all[name] = fmt.Sprint(info.Mode(), info.ModTime(), testkit.Read(path))
		default:
			all[name] = fmt.Sprint(info.Mode(), target)
		}
		return nil
	}))
	return all
}

func wantTree(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, tree(t, dir)); diff != "" {
		t.Error(diff)
	}
}

func TestOddFilesComeBackAndNoLinkIsFollowed(t *testing.T) {
	dir, outside := newData(t), testkit.Dir(t, "-- secret --\nnot theirs\n")
	in := func(name string) string { return filepath.Join(dir, work, name) }
	testkit.Write(t, in(""), "-- closed/inner --\nkept\n-- fixed/inner --\nkept\n-- unreadable --\nkept\n-- a/scratch/x --\nkept\n")
	must(t, os.Symlink(outside, in("folder")), os.Symlink(outside+"/secret", in("file")), os.Symlink("../../../../..", in("up")),
		os.Symlink("loop", in("loop")), os.WriteFile(in("a\n"+strings.Repeat("é", 100)), nil, 0o666), os.Mkdir(in("empty"), 0o700),
		os.Chmod(in("closed"), 0), os.Chmod(in("fixed"), 0o500), os.Chmod(in("unreadable"), 0), os.Symlink(outside, dir+"/linked"))
	want, untouched := tree(t, dir), tree(t, outside)
	must(t, syscall.Mkfifo(in("pipe"), 0o600), os.Chmod(in("run.sh"), 0o755|fs.ModeSetuid))
	testkit.Write(t, dir, "-- tenants/acme/sessions/s/scratch/cache --\n")
	live := tree(t, dir)
	want["tenants/acme/sessions"], want["tenants/acme/sessions/s"] = live["tenants/acme/sessions"], live["tenants/acme/sessions/s"]

	archive, warnings := create(t, dir)
	wantTree(t, dir, live)
	if testkit.Contains(t, warnings, "pipe: left out", "linked: stored as a link"); strings.Count(warnings, "\n") != 2 {
		t.Error(warnings)
	}
	must(t, os.RemoveAll(dir+"/audit"), os.Symlink(outside, dir+"/audit"))
	live = tree(t, dir)
	restored, err := Restore(t.Context(), dir, bytes.NewReader(archive))
	must(t, err)
	wantTree(t, dir, want)
	wantTree(t, restored.Kept, live)
	wantTree(t, outside, untouched)
	if must(t, os.Chmod(in("closed"), 0o700), os.Chmod(in("unreadable"), 0o600)); testkit.Read(in("closed/inner")) != "kept\n" ||
		testkit.Read(in("unreadable")) != "kept\n" {
		t.Error("what had no permissions is lost")
	}
}

func TestABackupIsSoundWhileOthersWrite(t *testing.T) {
	dir := newData(t)
	db, err := openDatabase(t, dir)
	must(t, err)
	defer db.Close()
	var writing sync.WaitGroup
	stop := make(chan struct{})
	defer writing.Wait()
	defer close(stop)
	writing.Go(func() {
		for i, changing := 0, filepath.Join(dir, work, "changing"); ; i++ {
			select {
			case <-stop:
				return
			default:
			}
			const pair = `INSERT INTO conversations (id, workspace, created, updated) VALUES ($1, '', 0, 0), ($2, '', 0, 0)`
			_, err := db.Exec(t.Context(), pair, fmt.Sprint("a", i), fmt.Sprint("b", i))
			err = errors.Join(err, os.WriteFile(changing, make([]byte, 1<<16), 0o600), os.Remove(changing),
				os.Mkdir(changing, 0o700), os.Remove(changing), os.Symlink("..", changing), os.Remove(changing))
			if err != nil {
				t.Error(err)
				return
			}
		}
	})
	for range 10 {
		archive, _ := create(t, dir)
		into := filepath.Join(t.TempDir(), "staged")
		_, err := stage(t.Context(), bytes.NewReader(archive), into)
		must(t, err)
		restored, err := openDatabase(t, into)
		must(t, err)
		var rows int
		if must(t, restored.QueryRow(t.Context(), `SELECT count(*) FROM conversations`).Scan(&rows), restored.Close()); rows%2 != 0 {
			t.Errorf("%d rows: half of a write was stored", rows)
		}
	}
}

// written is an archive made without the code that is tested. An entry is "name=text", "folder/" or "link>target".
func written(t *testing.T, entries ...string) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, entry := range entries {
		name, text, _ := strings.Cut(entry, "=")
		h := &tar.Header{Name: name, Size: int64(len(text)), Mode: 0o700}
		if link, target, ok := strings.Cut(name, ">"); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeSymlink, link, target
		} else if folder, ok := strings.CutSuffix(name, "/"); ok {
			h.Typeflag, h.Name = tar.TypeDir, folder
		}
		must(t, archive.WriteHeader(h))
		_, err := io.WriteString(archive, text)
		must(t, err)
	}
	must(t, archive.Close(), zipped.Close())
	return out.Bytes()
}

const versionOne = `basisd-backup.json={"v": 1, "taken": "2026-01-02T03:04:05Z", "dir": "/var/lib/basisd"}`

func TestVersionOneIsRestoredOnANewMachine(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "data")
	r, err := Restore(t.Context(), dir, bytes.NewReader(written(t, versionOne, "data/a/", "data/a/b=text", "data/a/c>b")))
	if must(t, err); testkit.Read(dir, "a/c") != "text" || r.Kept != "" || r.Taken.Day() != 2 || r.Dir != "/var/lib/basisd" {
		t.Errorf("got %+v and %v", r, tree(t, dir))
	}
}

func TestABadBackupChangesNothing(t *testing.T) {
	dir, outside := newData(t), t.TempDir()
	db, err := openDatabase(t, dir)
	must(t, err)
	good, _ := create(t, dir)
	_, err = db.Exec(t.Context(), `INSERT INTO basisd_migrations (version_id, is_applied) VALUES (9999, true)`)
	must(t, err, db.Close())
	newer, before := testkit.Read(dir, database.Name), tree(t, dir)
	damaged := newer[:len(newer)-4096] + strings.Repeat("x", 4096)
	flipped := bytes.Clone(good)
	flipped[len(flipped)-6]++

	refused := func(from io.Reader, want string) {
		t.Helper()
		_, err := Restore(t.Context(), dir, from)
		testkit.Contains(t, fmt.Sprint(err), "nothing is changed", want)
		if wantTree(t, dir, before); testkit.Read(dir, database.Name) != newer {
			t.Error("the database has changed")
		}
		wantTree(t, outside, map[string]string{})
		if _, err := os.Lstat(filepath.Join(dir, unpacking)); err == nil {
			t.Error("what was unpacked is left")
		}
	}
	refused(io.MultiReader(bytes.NewReader(good[:len(good)/2]), iotest.ErrReader(syscall.EIO)), "input/output")
	const foreign = "not a file that"
	for _, c := range []struct {
		archive []byte
		want    string
	}{
		{nil, foreign}, {[]byte(newer), foreign}, {written(t, "notes=mine"), foreign},
		{good[:len(good)/2], "EOF"}, {good[:len(good)-1], "EOF"}, {flipped, "checksum"},
		{written(t, `basisd-backup.json={"v": 3}`), "upgrade basisd"},
		{written(t, versionOne, "data/basisd.db="+newer), "upgrade basisd"},
		{written(t, versionOne, "data/basisd.db="+damaged), "damaged"},
		{written(t, versionOne, "data/basisd.db>"+outside+"/x"), foreign},
		{written(t, versionOne, "data/basisd.db-wal=stale"), foreign},
		{written(t, versionOne, "data/../x=out"), foreign},
		{written(t, versionOne, outside+"/x=out"), foreign},
		{written(t, versionOne, "data/a>"+outside, "data/a/x=out"), foreign},
		{written(t, versionOne, "data/a>"+outside+"/x", "data/a=out"), "exists"},
	} {
		refused(bytes.NewReader(c.archive), c.want)
	}
}

func TestASwapThatStopsAnywhereLosesNothing(t *testing.T) {
	archive, _ := create(t, newData(t))
	for _, forGood := range []bool{false, true} { // as when the process is killed
		for n := 1; n <= 8; n++ {
			dir, renames := newData(t), 0
			testkit.Write(t, dir, "-- audit/later.jsonl --\nprecious\n")
			before, staged := tree(t, dir), filepath.Join(dir, unpacking)
			_, err := stage(t.Context(), bytes.NewReader(archive), staged)
			must(t, err)
			want := tree(t, staged)
			_, err = swap(dir, staged, func(from, to string) error {
				if renames++; renames == n || forGood && renames > n {
					return syscall.EIO
				}
				return os.Rename(from, to)
			})
			if !errors.Is(err, syscall.EIO) {
				t.Fatalf("at %d: %v", n, err)
			}
			if !forGood || n == 1 {
				wantTree(t, dir, before)
				db, err := openDatabase(t, dir)
				must(t, err)
				must(t, db.Close())
				continue
			}
			_, err = openDatabase(t, dir)
			testkit.Contains(t, fmt.Sprint(err), "run `basisd restore` again")
			_, err = Restore(t.Context(), dir, bytes.NewReader(archive))
			must(t, err)
			wantTree(t, dir, want)
			if kept, _ := filepath.Glob(dir + "/replaced/*/audit/later.jsonl"); len(kept) != 1 {
				t.Errorf("at %d, the old log is in %q", n, kept)
			}
		}
	}
}

func TestAFailedBackupKeepsTheLastOne(t *testing.T) {
	dir, to := newData(t), testkit.Dir(t, "-- backup --\nthe last\n")
	testkit.Write(t, dir, "-- basisd.db --\n"+strings.Repeat("ruined", 1000))
	before := tree(t, to)
	for file, want := range map[string]string{
		to + "/backup": "not a database", to: "not a plain file", dir + "/audit/x": "inside the data",
	} {
		testkit.Contains(t, fmt.Sprint(Create(t.Context(), dir, file, nil)), want)
	}
	wantTree(t, to, before)
}

func TestALostDatabaseReplacesNoBackup(t *testing.T) {
	dir, to := newData(t), testkit.Dir(t, "-- backup --\nthe last\n")
	refused := func(want string) {
		t.Helper()
		if testkit.Contains(t, fmt.Sprint(Create(t.Context(), dir, to+"/backup", nil)), want); testkit.Read(to, "backup") != "the last\n" {
			t.Error("the last backup is gone")
		}
	}
	must(t, os.Truncate(filepath.Join(dir, database.Name), 0))
	refused("is empty")
	must(t, os.Remove(filepath.Join(dir, database.Name)))
	refused("does not know (acme)")
	db, err := openDatabase(t, dir)
	must(t, err)
	must(t, db.Close())
	refused("does not know (acme)")
}

func TestATenantThatIsNewerThanTheStoredDatabaseIsLeftOut(t *testing.T) {
	dir, file := newData(t), filepath.Join(t.TempDir(), "backup")
	must(t, syscall.Mkfifo(dir+"/audit/pipe", 0o600)) // whose warning comes after the database, and before the tenants
	must(t, Create(t.Context(), dir, file, func(string, string) { testkit.Write(t, dir, "-- tenants/late/work/s/file --\n") }))
	_, err := Restore(t.Context(), dir, strings.NewReader(testkit.Read(file)))
	if tenants, _ := os.ReadDir(dir + "/tenants"); err != nil || len(tenants) != 1 || tenants[0].Name() != "acme" {
		t.Errorf("got %v, %v", tenants, err)
	}
}

func TestHolesAndHardLinksTakeNoRoom(t *testing.T) {
	const size = 1 << 40
	dir, into := newData(t), t.TempDir()
	marks := map[string][]int64{"hole": nil, "middle": {1 << 20, 1 << 39}, "ends": {0, size - 4}}
	for name, offsets := range marks {
		f, err := os.Create(filepath.Join(dir, work, name))
		must(t, err)
		for _, at := range offsets {
			_, err := f.WriteAt([]byte("mark"), at)
			must(t, err)
		}
		must(t, f.Truncate(size), f.Close(), os.Link(f.Name(), f.Name()+"-too"))
	}
	archive, warnings := create(t, dir)
	_, err := Restore(t.Context(), into, bytes.NewReader(archive))
	must(t, err)
	for name, offsets := range marks {
		f, err := os.Open(filepath.Join(into, work, name))
		must(t, err)
		info, _ := f.Stat()
		other, _ := os.Stat(f.Name() + "-too")
		if stat := info.Sys().(*syscall.Stat_t); stat.Size != size || stat.Blocks > 1<<15 || !os.SameFile(info, other) || warnings != "" {
			t.Errorf("%s is %+v; %s", name, stat, warnings)
		}
		for _, at := range offsets {
			got := make([]byte, 4)
			if _, err := f.ReadAt(got, at); string(got) != "mark" {
				t.Errorf("%s has %q at %d: %v", name, got, at, err)
			}
		}
		must(t, f.Close())
	}
}

func TestLoginsAreNeitherStoredNorReplaced(t *testing.T) {
	dir, elsewhere := newData(t), t.TempDir()
	login := filepath.Join(oauth.Folder(dir), "a.json")
	must(t, folders.WritePrivate(login, []byte("token")))
	archive, _ := create(t, dir)
	for _, into := range []string{dir, elsewhere} {
		_, err := Restore(t.Context(), into, bytes.NewReader(archive))
		must(t, err)
	}
	if _, err := os.Stat(oauth.Folder(elsewhere)); err == nil || testkit.Read(login) != "token" {
		t.Errorf("in the new folder: %v; in the old one: %q", err, testkit.Read(login))
	}
}
