// Package questions keeps the questions that nobody could be asked, until a person answers them with their code.
//
// A question is the file KEY.CODE, where the key stands for the call. A yes turns it into KEY.yes, and the call that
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
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/ident"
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

	Record     *audit.Call `json:"record,omitempty"` // masked, for the audit log if the answer is no
	AnsweredBy string      `json:"answered_by,omitempty"`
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
func (f Folder) Ask(key string, q Question) (_ *audit.Approval, code string, _ error) {
	stem, files := filepath.Join(string(f), key), f.files()
	if answered, _ := read(stem + yes); os.Remove(stem+yes) == nil {
		return &audit.Approval{Answer: audit.Yes, By: audit.ByPerson, User: answered.AnsweredBy}, "", nil
	}
	for _, path := range files {
		if strings.HasPrefix(path, stem+".") && path != stem+yes {
			if earlier, ok := read(path); ok {
				return nil, earlier.Code, nil
			}
		}
	}
	if len(files) >= maxWaiting {
		return nil, "", fmt.Errorf("%d calls wait for `basisd approve` already", len(files))
	}
	q.Version, q.Code, q.Asked = version, rand.Text()[:codeLength], time.Now().UTC()
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, "", err
	}
	return nil, q.Code, folders.Replace(stem+"."+q.Code, rawjson.Must(q), 0o600)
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

// Answer settles the question with a code, in a user's name.
func (f Folder) Answer(code string, allow bool, user string) error {
	for _, path := range f.files() {
		stem, found := strings.CutSuffix(path, "."+code)
		if !found || len(code) != codeLength {
			continue
		}
		q, _ := read(path)
		if err := os.Remove(path); err != nil { // which only the first answer can do
			return ifGone(err)
		}
		if q.AnsweredBy = user; !allow {
			return f.recordRefusal(q)
		}
		return folders.Replace(stem+yes, rawjson.Must(q), 0o600)
	}
	return ErrNoQuestion
}

// recordRefusal gives a no a record of its own. A yes is in that of the call which uses it up, but after a no none need come.
func (f Folder) recordRefusal(q Question) error {
	c := q.Record
	if c == nil {
		return nil
	}
	const reason = "approval was refused, with its code"
	step := audit.Step{By: "approver", Event: audit.Refusal, Decision: string(hooks.Deny), Reason: reason}
	c.Ending = audit.Ending{DecidedBy: q.Hook, Reason: q.Reason + " (" + reason + ")", Steps: []audit.Step{step}, Outcome: "denied"}
	c.ID, c.Time, c.Decision = ident.New(), time.Now(), string(hooks.Deny)
	c.Approval = &audit.Approval{Answer: audit.No, By: audit.ByPerson, User: q.AnsweredBy}
	log := audit.NewWriter(audit.Dir(filepath.Dir(string(f))), 0)
	defer log.Close()
	if err := log.Begin(*c); err != nil {
		return fmt.Errorf("the call was refused, but the audit log cannot be written: %w", err)
	}
	return nil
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
