package oauth

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/process/flock"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/rawjson"
)

const version = 1

// record is a login's file. It has the grant either in the clear, or sealed with a key that the keyring holds.
type record struct {
	Version int    `json:"v"`
	ID      string `json:"id"`              // new with each login; it names the key
	Ended   bool   `json:"ended,omitempty"` // the issuer has refused its refresh token
	Grant   *grant `json:"grant,omitempty"`
	Sealed  []byte `json:"sealed,omitempty"`
}

// login is a record that has been opened. It never changes, and the same file gives the same pointer.
type login struct {
	grant
	id  string
	key key // nil if it is stored in the clear
}

// store is the file of one server's login.
type store struct {
	path string

	mu     sync.Mutex
	text   []byte // as last read
	opened *login
}

func (s Server) store() *store {
	return &store{path: filepath.Join(s.Folder, launch.Digest(s.URL.String(), s.ClientID)[:32]+".json")}
}

// Status is what a login's file says without being opened.
type Status struct {
	ID     string // changes with each login, and is empty if there is none
	Usable bool
}

// Status contacts nothing, not even the keyring.
func (s Server) Status() Status {
	if s.Folder == "" {
		return Status{}
	}
	text, err := os.ReadFile(s.store().path)
	if errors.Is(err, fs.ErrNotExist) {
		return Status{}
	}
	r, err := decode(text)
	if err != nil {
		return Status{ID: "unreadable"}
	}
	return Status{r.ID, !r.Ended}
}

func decode(text []byte) (r record, _ error) {
	err := json.Unmarshal(text, &r) // whose words could quote a token
	switch {
	case r.Version > version:
		return r, errors.New("a newer basisd wrote it")
	case err != nil || r.Version != version || r.ID == "" || r.Grant == nil && r.Sealed == nil:
		return r, errors.New("it is damaged")
	}
	return r, nil
}

// load returns the login, or nil if there is none. It reads the file each time, so that a logout holds from the next request.
func (s *store) load(ctx context.Context) (*login, error) {
	s.mu.Lock()
	text, err := os.ReadFile(s.path)
	known, opened := bytes.Equal(text, s.text), s.opened
	s.mu.Unlock()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case known && opened != nil:
		return opened, nil
	}
	if opened, err = s.open(ctx, text); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !bytes.Equal(text, s.text) {
		s.text, s.opened = text, opened
	}
	return s.opened, nil
}

func (s *store) open(ctx context.Context, text []byte) (*login, error) {
	r, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	if r.Grant != nil {
		return &login{grant: *r.Grant, id: r.ID}, nil
	}
	l := &login{id: r.ID}
	if l.key, err = findKey(ctx, r.ID); err != nil {
		return nil, err
	}
	if plain, err := l.key.Open(nil, nil, r.Sealed, nil); err != nil || json.Unmarshal(plain, &l.grant) != nil {
		return nil, fmt.Errorf("%s: the key in the keyring does not open it", s.path)
	}
	return l, nil
}

// save is for the holder of the lock. If the file cannot be written, this process still goes on with the login.
func (s *store) save(l *login) error {
	r := record{Version: version, ID: l.id, Ended: l.Access == "", Grant: &l.grant}
	if l.key != nil {
		r.Grant, r.Sealed = nil, l.key.Seal(nil, nil, rawjson.Must(l.grant), nil)
	}
	text := rawjson.Must(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	err := folders.WritePrivate(s.path, text)
	if s.opened = l; err == nil {
		s.text = text
	}
	return err
}

// lock keeps out every other writer. Its file is never removed, or two could each hold a lock of their own.
func (s *store) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(s.path+".lock", os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return flock.Wait(ctx, f)
}

// replace stores a new login.
func (s *store) replace(ctx context.Context, g grant, noKeyring bool) (Kept, error) {
	l, kept := &login{grant: g, id: rand.Text()}, Kept{File: s.path, NoKeyring: errors.New("you asked for no keyring")}
	if !noKeyring {
		l.key, kept.NoKeyring = newKey(ctx, l.id)
	}
	err := s.displace(ctx, func() error { return s.save(l) })
	if err != nil && l.key != nil {
		dropKey(ctx, l.id)
	}
	return kept, err
}

// remove deletes the login, and returns what it held at that moment or why that is not known.
func (s *store) remove(ctx context.Context) (last *login, unreadable, err error) {
	_, _ = s.load(ctx) // so that any wait for the keyring is not under the lock
	err = s.displace(ctx, func() error {
		last, unreadable = s.load(ctx)
		return os.Remove(s.path)
	})
	return last, unreadable, err
}

// displace ends the stored login by a change to its file, and drops its key.
func (s *store) displace(ctx context.Context, change func() error) error {
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	text, _ := os.ReadFile(s.path)
	err = change()
	unlock()
	if old, _ := decode(text); err == nil && old.Sealed != nil {
		dropKey(ctx, old.ID)
	}
	return err
}
