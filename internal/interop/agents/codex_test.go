//go:build agents

package agents

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/basisd/basisd/internal/testkit"
)

// codexSettings are the user's own. The sandbox is off so that nothing but basisd can have stopped a command.
const codexSettings = `
-- .codex/config.toml --
model = "scripted"
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "scripted"
base_url = %q
wire_api = "responses"

[projects.%q]
trust_level = "trusted"
`

func TestCodex(t *testing.T) { testAgent(t, "Bash", (*user).codex) }

// codex connects Codex, and has it follow a script.
func (u *user) codex(script []step) []string {
	u.basisd("connect", "codex")
	m := u.newModel(responses{}, script)
	settings := fmt.Sprintf(codexSettings, m.url, u.repo)
	testkit.Write(u, u.home, settings)
	testkit.Write(u, u.home, settings+u.codexHookTrust())

	u.run(u.pinned("codex"), "exec", "--json", "Go.")
	return m.results()
}

// codexHookTrust returns the settings that Codex writes when its user trusts our hooks in /hooks.
func (u *user) codexHookTrust() (settings string) {
	cmd := u.command(u.pinned("codex"), "app-server")
	stdin, err := cmd.StdinPipe()
	u.must(err)
	stdout, err := cmd.StdoutPipe()
	u.must(err)
	u.must(cmd.Start())
	fmt.Fprintln(stdin, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`)
	fmt.Fprintln(stdin, `{"method":"initialized"}`)
	fmt.Fprintln(stdin, encode(object{"id": 2, "method": "hooks/list", "params": object{"cwds": []string{u.repo}}}))

	var answer struct {
		ID     int
		Result struct {
			Data []struct {
				Hooks []struct{ Key, CurrentHash string }
			}
		}
	}
	for decoder := json.NewDecoder(stdout); answer.ID != 2; {
		u.must(decoder.Decode(&answer))
	}
	u.must(stdin.Close())
	u.must(cmd.Wait())
	if len(answer.Result.Data) != 1 || len(answer.Result.Data[0].Hooks) != 2 {
		u.Fatalf("Codex lists %+v, want our two hooks", answer.Result)
	}
	for _, hook := range answer.Result.Data[0].Hooks {
		settings += fmt.Sprintf("\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
	}
	return settings
}

// responses is the dialect of OpenAI's Responses API.
type responses struct{}

func (responses) results(request []byte) (results []string, err error) {
	var r struct {
		Input []struct {
			Type   string
			Output json.RawMessage
		}
	}
	err = json.Unmarshal(request, &r)
	for _, item := range r.Input {
		if item.Type == "function_call_output" {
			results = append(results, string(item.Output))
		}
	}
	return results, err
}

func (responses) events(n int, next *step) []object {
	id := fmt.Sprint("call_", n)
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "Done."}}}
	if next != nil && next.shell != "" {
		item = object{"type": "function_call", "call_id": id, "name": "exec_command", "arguments": encode(object{"cmd": next.shell})}
	} else if next != nil {
		item = object{"type": "function_call", "call_id": id, "namespace": "mcp__basisd", "name": next.tool, "arguments": encode(next.input)}
	}
	return []object{
		{"type": "response.created", "response": object{"id": id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": id}},
	}
}
