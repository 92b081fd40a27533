// Package recent lets the short-lived hook processes of one agent leave values for each other.
//
// A value is sealed with its key, which is made of the request that it answers. So what stays on
// disk shows nothing of a rewritten input or an output, and a torn write reads as no value.
// Where the disk fails, there is simply nothing to find.
package recent

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// format is part of every key, so that a release with other values does not find these.
const format = "v1"

// longestWork is how long a file may be held before it gets its value.
const longestWork = 2 * time.Minute

// Folder returns where a data folder keeps these stores.
func Folder(dataDir string) string { return filepath.Join(dataDir, "recent") }

// Store is a folder of values that each last for Life.
type Store[T any] struct {
	Dir  string
	Life time.Duration
}

// Once returns the value under a key, calling work for it unless another process has, or is doing so now.
func (s Store[T]) Once(key []byte, work func() T) T {
	return s.OnceIf(key, func() (T, bool) { return work(), true })
}

// OnceIf is Once for work that says whether others may have its value.
func (s Store[T]) OnceIf(key []byte, work func() (value T, keep bool)) T {
	e, err := s.open(key, os.O_CREATE)
	if err != nil {
		value, _ := work()
		return value
	}
	defer e.Close()
	value, ok := e.read()
	if !ok {
		if value, ok = work(); ok {
			_ = e.write(value)
		}
	}
	return value
}

// Has reports whether there may be a value under a key.
func (s Store[T]) Has(key []byte) bool {
	e, err := s.open(key, 0)
	if err == nil {
		_ = e.Close()
	}
	return !errors.Is(err, os.ErrNotExist)
}

// Put stores a value.
func (s Store[T]) Put(key []byte, value T) error {
	e, err := s.open(key, os.O_CREATE)
	if err != nil {
		return err
	}
	defer e.Close()
	return e.write(value)
}

// Update replaces a value, or else T's zero, with what change makes of it. No other process comes in between.
func (s Store[T]) Update(key []byte, change func(T) T) error {
	e, err := s.open(key, os.O_CREATE)
	if err != nil {
		return err
	}
	defer e.Close()
	value, _ := e.read()
	return e.write(change(value))
}

// Take returns a value and removes it.
func (s Store[T]) Take(key []byte) (value T, ok bool) {
	e, err := s.open(key, 0)
	if err != nil {
		return value, false
	}
	defer e.Close()
	_ = os.Remove(e.Name())
	return e.read()
}

// entry is one key's file, locked.
type entry[T any] struct {
	*os.File
	seal cipher.AEAD
	life time.Duration
}

func (s Store[T]) open(key []byte, flag int) (entry[T], error) {
	secret := sha256.Sum256(append([]byte(format), key...))
	name := sha256.Sum256(secret[:])
	if flag == os.O_CREATE {
		_ = os.MkdirAll(s.Dir, 0o700)
		if name[0]%32 == 0 { // now and then
			s.sweep()
		}
	}
	f, err := os.OpenFile(filepath.Join(s.Dir, fmt.Sprintf("%.16x", name)), os.O_RDWR|flag, 0o600)
	if err != nil {
		return entry[T]{}, err
	}
	_ = syscall.Flock(int(f.Fd()), syscall.LOCK_EX)
	block, _ := aes.NewCipher(secret[:]) // the key has the right size
	seal, _ := cipher.NewGCMWithRandomNonce(block)
	return entry[T]{f, seal, s.Life}, nil
}

func (s Store[T]) sweep() {
	files, _ := os.ReadDir(s.Dir)
	for _, f := range files {
		if info, err := f.Info(); err == nil && time.Since(info.ModTime()) > s.Life+longestWork {
			_ = os.Remove(filepath.Join(s.Dir, f.Name()))
		}
	}
}

func (e entry[T]) read() (value T, ok bool) {
	if info, err := e.Stat(); err != nil || time.Since(info.ModTime()).Abs() > e.life {
		return value, false
	}
	sealed, _ := io.ReadAll(e)
	data, err := e.seal.Open(nil, nil, sealed, nil)
	return value, err == nil && json.Unmarshal(data, &value) == nil
}

func (e entry[T]) write(value T) error {
	sealed := e.seal.Seal(nil, nil, rawjson.Must(value), nil)
	_, err := e.WriteAt(sealed, 0)
	return errors.Join(err, e.Truncate(int64(len(sealed))))
}
