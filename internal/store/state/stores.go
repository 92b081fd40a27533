package state

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/basisd/basisd/internal/process/flock"
	"github.com/basisd/basisd/internal/text/rawjson"
)

const version = 1

// Disk is the Store that all of a workspace's processes share. The workspace and each session
// have a file, whose first line is their state. The lock on the workspace's file covers them all.
type Disk struct {
	stem string
	mu   sync.Mutex // so that only other processes meet at that lock, which is polled
}

// Folder returns where a data folder keeps the state of every workspace.
func Folder(dataDir string) string { return filepath.Join(dataDir, "state") }

// OnDisk returns the store, in a data folder, of the workspace at root.
func OnDisk(dataDir, root string) *Disk {
	return &Disk{stem: filepath.Join(Folder(dataDir), fmt.Sprintf("%.12x", sha256.Sum256([]byte(root))))}
}

// Update is part of [Store].
func (d *Disk) Update(session string, now time.Time, fn func(*State)) error {
	err := d.locked(func(workspace *file) error {
		own, err := open(fmt.Sprintf("%s-%.12x.json", d.stem, sha256.Sum256([]byte(session))))
		if err != nil {
			return err
		}
		defer own.Close()
		if err := errors.Join(workspace.read(), own.read()); err != nil {
			return err
		}
		if own.line == nil && rand.N(16) == 0 { // now and then, as a session starts
			defer d.sweep()
		}
		fn(newState(now, &own.scope, &workspace.scope))
		return errors.Join(workspace.write(), own.write())
	})
	if err != nil {
		return fmt.Errorf("it cannot use its marks and counts: %w; the user can start them again with `basisd approve --forget`", err)
	}
	return nil
}

// Forget empties the state of the workspace, and of all its sessions.
func (d *Disk) Forget() error {
	return d.locked(func(workspace *file) error {
		files, err := os.ReadDir(filepath.Dir(d.stem))
		for _, f := range files {
			if path := filepath.Join(filepath.Dir(d.stem), f.Name()); strings.HasPrefix(path, d.stem+"-") {
				err = errors.Join(err, os.RemoveAll(path))
			}
		}
		return errors.Join(err, workspace.Truncate(0))
	})
}

func (d *Disk) locked(fn func(workspace *file) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	workspace, err := open(d.stem + ".json")
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(d.stem), 0o700) == nil {
		workspace, err = open(d.stem + ".json")
	}
	if err != nil {
		return err
	}
	unlock, err := flock.Wait(context.Background(), workspace.File)
	if err != nil {
		return err
	}
	defer unlock()
	return fn(workspace)
}

func (d *Disk) sweep() {
	files, _ := os.ReadDir(filepath.Dir(d.stem))
	for _, f := range files {
		if info, err := f.Info(); err == nil && time.Since(info.ModTime()) > Life+time.Hour {
			_ = os.Remove(filepath.Join(filepath.Dir(d.stem), f.Name()))
		}
	}
}

type file struct {
	*os.File
	line  []byte
	scope scope
}

// open does without os.OpenFile, which spends five more system calls on finding that a file cannot be polled.
func open(path string) (*file, error) {
	fd, err := syscall.Open(path, os.O_RDWR|os.O_CREATE|syscall.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return &file{File: os.NewFile(uintptr(fd), path)}, nil
}

func (f *file) read() error {
	data, err := bufio.NewReaderSize(f, 1024).ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if len(data) == 0 {
		return nil
	}
	f.line = bytes.TrimSuffix(data, []byte("\n"))
	switch err := json.Unmarshal(f.line, &f.scope); {
	case f.scope.Version > version:
		return fmt.Errorf("a newer basisd wrote %s", f.Name())
	case err != nil || f.scope.Version < version:
		return fmt.Errorf("%s is damaged", f.Name())
	}
	return nil
}

// write goes over the old line in one step, and leaves any rest of it. To rename a new file into place would wait for the disk.
func (f *file) write() (err error) {
	if line := rawjson.Must(f.scope); !bytes.Equal(line, f.line) {
		_, err = f.WriteAt(append(line, '\n'), 0)
	}
	return err
}

// InMemory is a Store that starts empty, for trying calls out. It is not for concurrent use.
type InMemory struct {
	sessions  map[string]*scope
	workspace scope
}

// Update is part of [Store].
func (m *InMemory) Update(session string, now time.Time, fn func(*State)) error {
	if m.sessions[session] == nil {
		put(&m.sessions, session, &scope{})
	}
	fn(newState(now, m.sessions[session], &m.workspace))
	return nil
}

// ReadOnly is a Store whose updates are dropped.
type ReadOnly struct{ Store }

// Update is part of [Store].
func (r ReadOnly) Update(session string, now time.Time, fn func(*State)) error {
	return r.Store.Update(session, now, func(s *State) { fn(s.Snapshot()) })
}
