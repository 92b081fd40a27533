//go:build agents

package agents

import (
	"encoding/json"
	"testing"

	"github.com/basisd/basisd/internal/testkit"
)

func TestGemini(t *testing.T) { testAgent(t, "run_shell_command", (*user).gemini) }

// gemini connects Gemini CLI, and has it follow a script.
func (u *user) gemini(script []step) []string {
	u.basisd("connect", "gemini")
	testkit.Write(u, u.home, `
-- .gemini/settings.json --
{
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "tools": {"useRipgrep": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}}
}
-- .gemini/trustedFolders.json --
`+encode(object{u.repo: "TRUST_FOLDER"}))

	m := u.newModel(generateContent{}, script)
	u.env = append(u.env, "GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL="+m.url)
	u.run(u.pinned("gemini"), "--yolo", "--model", "gemini-2.5-flash", "--prompt", "Go.")
	return m.results()
}

// generateContent is the dialect of the Gemini API.
type generateContent struct{}

func (generateContent) results(request []byte) (results []string, err error) {
	var r struct {
		Contents []struct {
			Parts []struct {
				FunctionResponse *struct{ Response json.RawMessage }
			}
		}
	}
	err = json.Unmarshal(request, &r)
	for _, content := range r.Contents {
		for _, part := range content.Parts {
			if part.FunctionResponse != nil {
				results = append(results, string(part.FunctionResponse.Response))
			}
		}
	}
	return results, err
}

func (generateContent) events(_ int, next *step) []object {
	part := object{"text": "Done."}
	if next != nil && next.shell != "" {
		part = object{"functionCall": object{"name": "run_shell_command", "args": object{"command": next.shell}}}
	} else if next != nil {
		part = object{"functionCall": object{"name": "mcp_basisd_" + next.tool, "args": next.input}}
	}
	return []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}}
}
