// Package questions keeps the questions that nobody could be asked, until a person answers them with their code.
//
// A question is the file KEY.CODE, where the key stands for the call. A yes renames it to KEY.yes, and the call that
// removes that file may run. So no lock is needed, and of any number of calls at once only one passes.
package questions

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/text/rawjson"
)

const (
	// Life is how long a question waits for its answer, and a yes for its call.
	Life = time.Hour

	version    = 1
	codeLength = 6
	maxWaiting = 100
	yes        = ".yes"
)

// ErrNoQuestion is a code that stands for none.
var ErrNoQuestion = errors.New("no call waits with that code: it has been answered, or is over an hour old")

// Question is a call that a hook asked about, as a person is to see it.
type Question struct {
	Version   int             `json:"v"`
	Code      string          `json:"code"`
	Asked     time.Time       `json:"asked"`
	Workspace string          `json:"workspace"`
	Dir       string          `json:"dir"` // where it would run
	Agent     string          `json:"agent"`
	Tool      string          `json:"tool"`
	Input     json.RawMessage `json:"input"`
	Action    hooks.Action    `json:"action"`
	Hook      string          `json:"hook"`
	Reason    string          `json:"reason"`
}

// Folder holds the questions of all of a user's workspaces.
type Folder string

// In returns a data folder's.
func In(dataDir string) Folder { return Folder(filepath.Join(dataDir, "waiting")) }

// files lists those that are in date, and removes the rest.
func (f Folder) files() (paths []string) {
	entries, _ := os.ReadDir(string(f))
	for _, e := range entries {
		path := filepath.Join(string(f), e.Name())
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()).Abs() > Life {
			_ = os.Remove(path)
		} else if filepath.Ext(path) != "" { // a file that is being written has none
			paths = append(paths, path)
		}
	}
	return paths
}

// Ask uses up a yes to the call with this key. If there is none, it leaves the question, and returns its code.
func (f Folder) Ask(key string, q Question) (allowed bool, code string, _ error) {
	stem, files := filepath.Join(string(f), key), f.files()
	if os.Remove(stem+yes) == nil {
		return true, "", nil
	}
	for _, path := range files {
		if strings.HasPrefix(path, stem+".") && path != stem+yes {
			if earlier, ok := read(path); ok {
				return false, earlier.Code, nil
			}
		}
	}
	if len(files) >= maxWaiting {
		return false, "", fmt.Errorf("%d calls wait for `basisd approve` already", len(files))
	}
	q.Version, q.Code, q.Asked = version, rand.Text()[:codeLength], time.Now().UTC()
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return false, "", err
	}
	return false, q.Code, folders.Replace(stem+"."+q.Code, rawjson.Must(q), 0o600)
}

func read(path string) (q Question, ok bool) {
	data, err := os.ReadFile(path)
	return q, err == nil && json.Unmarshal(data, &q) == nil && q.Version == version
}

// List returns the questions that have no answer, the oldest first.
func (f Folder) List() (list []Question) {
	for _, path := range f.files() {
		if q, ok := read(path); ok && filepath.Ext(path) != yes {
			list = append(list, q)
		}
	}
	slices.SortFunc(list, func(a, b Question) int { return a.Asked.Compare(b.Asked) })
	return list
}

// Answer settles the question with a code.
func (f Folder) Answer(code string, allow bool) error {
	for _, path := range f.files() {
		stem, found := strings.CutSuffix(path, "."+code)
		if !found || len(code) != codeLength {
			continue
		}
		if !allow {
			return ifGone(os.Remove(path))
		}
		if err := os.Chtimes(path, time.Time{}, time.Now()); err != nil {
			return ifGone(err)
		}
		return ifGone(os.Rename(path, stem+yes))
	}
	return ErrNoQuestion
}

func ifGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNoQuestion
	}
	return err
}

// Forget drops a workspace's questions, and the answers that no call has used.
func (f Folder) Forget(root string) (err error) {
	for _, path := range f.files() {
		if q, ok := read(path); !ok || q.Workspace == root {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
