//go:build agents && linux

package agents

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

type object = map[string]any

// call is one that the model makes. A string in its input may have $LAST, for the first UUID in the result before.
type call struct {
	tool  string
	input object
}

// The prompts, by which the model knows which script to follow.
const (
	prompt         = "MAIN-TASK"
	subagentPrompt = "SIDE-TASK"
)

// dialect is one provider's wire format.
type dialect interface {
	// read returns what a request's user turns say, what the calls so far gave, and the tools that it offers.
	read(request any) (asked string, results, tools []string)
	// events returns the streamed answer that makes a call or, given nil, ends the turn.
	events(id string, next *call) []object
}

// model makes a script's calls, and remembers all that it is sent.
type model struct {
	url  string
	side []call // the script of a subagent
	// together is how many of the script's first calls are made at once, if more than one.
	together int

	mu       sync.Mutex
	script   []call
	requests []string
	tools    []string
	results  map[string][]string // by prompt
}

func newModel(t *testing.T, d dialect) *model {
	m := &model{results: map[string][]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request any
		if json.Unmarshal(body, &request) != nil || strings.Contains(strings.ToLower(r.URL.Path), "count") {
			http.Error(w, "only a model lives here", http.StatusNotFound)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range m.answer(d, string(body), request) {
			if kind, ok := event["type"]; ok {
				fmt.Fprintf(w, "event: %s\n", kind)
			}
			fmt.Fprintf(w, "data: %s\n\n", encode(event))
		}
	}))
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) answer(d dialect, body string, request any) []object {
	m.mu.Lock()
	defer m.mu.Unlock()
	asked, results, tools := d.read(request)
	m.requests, m.tools = append(m.requests, body), append(m.tools, tools...)
	id, task, script := fmt.Sprint("call_", len(m.requests)), prompt, m.script
	if strings.Contains(asked, subagentPrompt) {
		task, script = subagentPrompt, m.side
	}
	if !strings.Contains(asked, task) || len(tools) == 0 { // such as a request for a title
		return d.events(id, nil)
	}
	if len(results) > len(m.results[task]) {
		m.results[task] = results
	}
	if len(results) >= len(script) {
		return d.events(id, nil)
	}
	if len(results) == 0 && m.together > 1 {
		return chatEvents(id, script[:m.together])
	}
	next := script[len(results)]
	last := regexp.MustCompile(`[0-9a-f-]{36}`).FindString(strings.Join(results[max(0, len(results)-1):], ""))
	next.input = nil
	_ = json.Unmarshal([]byte(strings.ReplaceAll(encode(script[len(results)].input), "$LAST", last)), &next.input)
	return d.events(id, &next)
}

func (m *model) follow(script []call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = script
	clear(m.results)
}

// told returns what the model was told of each of n calls, with "" for one whose result it never got.
func (m *model) told(n int) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return append(slices.Clone(m.results[prompt]), make([]string, n)...)[:n]
}

// sent returns every request so far.
func (m *model) sent() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(m.requests, "\n")
}

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// at follows keys down through objects, and through every item of a list.
func at(value any, keys ...string) (found []any) {
	switch v := value.(type) {
	case nil:
		return nil
	case []any:
		for _, item := range v {
			found = append(found, at(item, keys...)...)
		}
		return found
	case object:
		if len(keys) > 0 {
			return at(v[keys[0]], keys[1:]...)
		}
	}
	if len(keys) > 0 {
		return nil
	}
	return []any{value}
}

// textAt joins all that at finds.
func textAt(value any, keys ...string) string { return strings.Join(textsAt(value, keys...), "\n") }

func textsAt(value any, keys ...string) (texts []string) {
	for _, found := range at(value, keys...) {
		text, ok := found.(string)
		if !ok {
			text = encode(found)
		}
		texts = append(texts, text)
	}
	return texts
}
