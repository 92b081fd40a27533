package guard

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"

	"github.com/basisd/basisd/internal/agents"
)

// ref joins the records of one call.
func (c call) ref(r *agents.Request, input json.RawMessage) string {
	return r.Ref(input, func() string { return saltIn(c.folder("salt")) })
}

var salts sync.Map // by path

// saltIn returns the random text in a file, which it makes if need be, or "" if it cannot.
func saltIn(path string) string {
	if salt, ok := salts.Load(path); ok {
		return salt.(string)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		makeSalt(path)
		text, _ = os.ReadFile(path)
	}
	if len(text) > 0 {
		salts.Store(path, string(text))
	}
	return string(text)
}

// makeSalt links a whole file into place, so that processes that race all get the winner's.
func makeSalt(path string) {
	draft := path + "." + rand.Text()
	defer func() { _ = os.Remove(draft) }()
	if os.MkdirAll(filepath.Dir(path), 0o700) == nil && os.WriteFile(draft, []byte(rand.Text()), 0o600) == nil {
		_ = os.Link(draft, path)
	}
}
