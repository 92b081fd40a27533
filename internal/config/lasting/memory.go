package lasting

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/config/repo"
)

const version = 1

type record struct {
	Version int    `json:"v"`
	Root    string `json:"root"`
	Name    string `json:"name"` // of the file, which says its syntax
	Text    string `json:"text"`
}

// Memory is what is remembered of one workspace's hooks, in all its repository's checkouts.
type Memory struct {
	dir        string
	key        string // under which the file has its list
	root, main string // the workspace in this checkout, and in the main one
}

// In returns the memory of the workspace at root.
func In(dataDir string, checkout repo.Checkout, root string) Memory {
	return Memory{filepath.Join(dataDir, "hooks", checkout.Key(root)), "hooks", root, checkout.Identify(root)}
}

// ofLock returns the part that is about the workspace's packages.
func (m Memory) ofLock() Memory {
	m.dir, m.key = filepath.Join(m.dir, packages.Key), packages.Key
	return m
}

// ofPins returns the part that is about the pins of its MCP servers.
func (m Memory) ofPins() Memory {
	m.dir, m.key = filepath.Join(m.dir, "pins"), "servers"
	return m
}

// Forget drops it all.
func (m Memory) Forget() error { return os.RemoveAll(m.dir) }

func (m Memory) file(extension string) string {
	return filepath.Join(m.dir, fmt.Sprintf("%.16x%s", sha256.Sum256([]byte(m.root)), extension))
}

// read returns this checkout's record. One that never had the file gets the main checkout's, or else the newest that has any hooks.
func (m Memory) read() (chosen record, _ error) {
	files, err := os.ReadDir(m.dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return chosen, nil
	} else if err != nil {
		return chosen, err
	}
	for _, root := range []string{m.root, m.main} {
		if r, err := readRecord(Memory{dir: m.dir, root: root}.file(".json")); !errors.Is(err, fs.ErrNotExist) {
			return r, err
		}
	}
	var newest time.Time
	for _, f := range files {
		if filepath.Ext(f.Name()) != ".json" {
			continue
		}
		info, unseen := f.Info()
		r, unread := readRecord(filepath.Join(m.dir, f.Name()))
		if err := cmp.Or(unseen, unread); err != nil {
			return r, err
		}
		if info.ModTime().After(newest) && m.parse(r) != nil {
			chosen, newest = r, info.ModTime()
		}
	}
	return chosen, nil
}

func readRecord(path string) (r record, _ error) {
	data, err := os.ReadFile(path)
	switch {
	case err != nil:
		return r, err
	case json.Unmarshal(data, &r) != nil || r.Version < version:
		return r, fmt.Errorf("%s is damaged", path)
	case r.Version > version:
		return r, fmt.Errorf("a newer basisd wrote %s", path)
	}
	return r, nil
}

// fill returns the workspace's own file, or else what is remembered of it.
func (m Memory) fill(own *conf.File) Kept {
	k := Kept{File: own, memory: m}
	if k.decides() {
		return k
	}
	r, err := m.read()
	if err != nil {
		return k.broken(err)
	}
	if f := m.parse(r); f != nil {
		k.File, k.Remembered = f, true
	}
	return k
}

// parse returns a record's file, or nil if its list is empty.
func (m Memory) parse(r record) *conf.File {
	f := conf.Parse(filepath.Join(m.root, ".basis", r.Name), conf.Workspace, []byte(r.Text))
	if f.Root.Get(m.key).Len() == 0 && len(f.Problems) == 0 {
		return nil
	}
	return f
}
