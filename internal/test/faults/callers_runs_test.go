package faults

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model/anthropic"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
)

// The prompts that the model of callByModel acts on.
const (
	promptToCall  = "Make the calls."
	promptToSpawn = "Have a subagent do it."
)

// callByModel has a model ask for the calls, in a run that run makes. What came of each is what that model is told.
func callByModel(run func(r *guardRig, modelURL string)) func(*guardRig, []*guardCall) {
	return func(r *guardRig, calls []*guardCall) {
		var asking modeltest.Reply
		byID := map[string]*guardCall{}
		for _, c := range calls {
			asking.Calls, byID[c.mark] = append(asking.Calls, modeltest.Call{ID: c.mark, Name: c.tool, Arguments: c.input()}), c
		}
		var mu sync.Mutex
		mock := modeltest.StartUnrecorded(func(request modeltest.Request) modeltest.Reply {
			mu.Lock()
			defer mu.Unlock()
			_, _ = r.Write(request.Body)
			for _, m := range request.Messages {
				if c := byID[m.CallID]; c != nil {
					c.failed, c.text = m.IsError, m.Text
				}
			}
			switch request.Last().Text {
			case promptToCall:
				return asking
			case promptToSpawn:
				return modeltest.Reply{Calls: []modeltest.Call{{Name: "spawn", Arguments: fmt.Sprintf(`{"task":%q}`, promptToCall)}}}
			}
			return modeltest.Reply{Text: "Done."}
		})
		defer func() {
			if mock.Close(); len(mock.Refusals()) > 0 {
				r.T.Errorf("the provider refused: %q", mock.Refusals())
			}
		}()
		r.Env = append(r.Env, "BASIS_PROVIDER=anthropic", "BASIS_BASE_URL="+mock.URL, "BASIS_API_KEY="+modeltest.Key)
		run(r, mock.URL)
	}
}

func runByLibrary(r *guardRig, modelURL string) {
	provider := anthropic.New(anthropic.Options{BaseURL: modelURL, APIKey: modeltest.Key})
	session, err := r.embed(host.NewRuntimeBuilder().WithProvider(provider)).Prepare(host.RunOptions{})
	must(r.T, err)
	_, err = session.Send(r.T.Context(), promptToCall, func(e agent.Event) { fmt.Fprintf(r, "%+v\n", e) })
	must(r.T, err)
}

func runByCommand(args ...string) func(*guardRig, string) {
	return func(r *guardRig, _ string) {
		if code, _, stderr := r.finish("", append([]string{"run", "--json"}, args...)...); code != 0 {
			r.T.Fatalf("the run exited with %d: %s", code, stderr)
		}
	}
}

func runByResuming(r *guardRig, modelURL string) {
	runByCommand("Hello.", "--read-only")(r, modelURL)
	id := regexp.MustCompile(`"session_id":"(\w+)"`).FindStringSubmatch(r.shown())[1]
	runByCommand(promptToCall, "--resume", id)(r, modelURL)
}

func runByEditor(r *guardRig, _ string) {
	editor := r.converse("acp")
	var session struct{ SessionID string }
	must(r.T, askPeer(r.T.Context(), editor, "initialize", `{"protocolVersion":1}`, nil))
	must(r.T, askPeer(r.T.Context(), editor, "session/new", fmt.Sprintf(`{"cwd":%q,"mcpServers":[]}`, r.Dir), &session))
	prompt := fmt.Sprintf(`{"sessionId":%q,"prompt":[{"type":"text","text":%q}]}`, session.SessionID, promptToCall)
	must(r.T, askPeer(r.T.Context(), editor, "session/prompt", prompt, nil))
}

func runByAPI(r *guardRig, _ string) {
	s := r.hostSession()
	r.fetch("POST", s.url+"/messages", fmt.Sprintf(`{"text":%q}`, promptToCall))
	r.poll(s.url, func(state string) bool { return strings.Contains(state, `"status":"ok"`) })
	r.fetch("GET", s.url+"/events?limit=1000", "")
	r.fetch("GET", s.url+"/transcript", "")
}
