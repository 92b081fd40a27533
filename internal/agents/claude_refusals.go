package agents

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"
	"syscall"
)

// Claude Code runs no hook when its user says no at the terminal, and a batch has only the words that the model
// gets, which an editor chooses. But it writes who refused a call in the transcript, whose path it gives to each hook.

// claudeFate knows the one refusal whose words are Claude Code's own, and are not also those of an interruption.
func claudeFate(r *Request) (Fate, bool) {
	const refused = "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, " +
		"the new_string was NOT written to the file). To tell you how to proceed, the user said:"
	return RefusedByUser, r.Event.Phase == BatchEnded && strings.HasPrefix(r.fields.Text("tool_response"), refused)
}

// Transcript is a file in which an agent notes its user's answers, from some offset on.
type Transcript struct {
	Path   string
	Offset int64
}

// HasTranscript reports whether the agent keeps one that basisd can read.
func (r *Request) HasTranscript() bool { return r.Agent == claude }

// Transcript returns what is yet to be written in it.
func (r *Request) Transcript() Transcript {
	t := Transcript{Path: r.fields.Text("transcript_path")}
	if info, err := os.Stat(t.Path); err == nil {
		t.Offset = info.Size()
	}
	return t
}

// maxTranscriptRead bounds one hook's work. A refusal comes soon after its question.
const maxTranscriptRead = 16 << 20

// Read moves past the lines that are new. It returns the ids of the calls that end in them, with whether a person refused each.
func (t *Transcript) Read() (refused map[string]bool) {
	f, err := os.OpenFile(t.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	refused = map[string]bool{}
	for lines := bufio.NewReader(io.NewSectionReader(f, t.Offset, maxTranscriptRead)); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil && len(line) < maxTranscriptRead { // it is still being written
			return refused
		}
		t.Offset += int64(len(line))
		var entry struct {
			Type    string
			Message struct {
				Content []struct {
					ID string `json:"tool_use_id"`
				}
			}
			ToolDenialByPerson, ToolDenialBeforeRun bool
			PermissionDecision                      struct{ Source string }
		}
		if !bytes.Contains(line, []byte(`"tool_result"`)) || json.Unmarshal(line, &entry) != nil || entry.Type != "user" {
			continue
		}
		if content := entry.Message.Content; len(content) > 0 {
			atTerminal := entry.ToolDenialByPerson && entry.ToolDenialBeforeRun
			refused[content[0].ID] = atTerminal || entry.PermissionDecision.Source == "user_reject"
		}
	}
}
