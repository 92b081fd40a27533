//go:build agents

package agents

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

type object = map[string]any

// step is one call that the model makes: of a tool that basisd serves, or else of the agent's shell.
type step struct {
	tool  string
	input object
	shell string
}

// dialect is one provider's wire format.
type dialect interface {
	// results returns what a request says that the calls so far gave.
	results(request []byte) ([]string, error)
	// events returns the streamed answer that makes call number n or, given nil, ends the turn.
	events(n int, next *step) []object
}

// model makes a script's calls one at a time, and remembers what it was told of each.
type model struct {
	url string

	mu   sync.Mutex
	told []string
}

func (u *user) newModel(d dialect, script []step) *model {
	m := &model{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		results, err := d.results(request)
		if r.Method != http.MethodPost || err != nil {
			u.Logf("the model refused %s %s", r.Method, r.RequestURI)
			http.Error(w, "only a model lives here", http.StatusForbidden)
			return
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		if len(results) > len(m.told) {
			m.told = results
		}
		var next *step
		if len(results) < len(script) {
			next = &script[len(results)]
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range d.events(len(results), next) {
			fmt.Fprintf(w, "data: %s\n\n", encode(event))
		}
	}))
	u.Cleanup(server.Close)
	m.url = server.URL
	// As the proxy too, it refuses whatever the agent would fetch from elsewhere.
	u.env = append(u.env, "HTTPS_PROXY="+m.url, "HTTP_PROXY="+m.url, "NO_PROXY=127.0.0.1")
	return m
}

func (m *model) results() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.told
}

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
