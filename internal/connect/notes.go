package connect

import (
	"fmt"
	"strings"
)

// notes says what a request leaves for the user to do. other is the scope that it is not about.
func (a agent) notes(r Request, f, other files) []string {
	var notes []string
	text, _, _ := read(f.servers)
	if state, _ := a.serverIn(f.servers, strings.TrimPrefix(text, bom)); state == tailored {
		notes = append(notes, fmt.Sprintf("The basisd server in %s is set up by hand, and stays as it is. connect would run: basisd %s",
			f.servers, strings.Join(a.args, " ")))
	}
	if text, _, _ := read(other.hooks); other.hooks != f.hooks && strings.Contains(text, "basisd hook "+a.name) {
		if r.Remove {
			notes = append(notes, fmt.Sprintf("The hook is still in %s.", other.hooks))
		} else {
			notes = append(notes, fmt.Sprintf("The hook is in %s too, so a call may be judged and logged twice. Keep one of the two.", other.hooks))
		}
	}
	if r.Remove {
		return notes
	}
	switch {
	case a.name == "codex":
		if !r.User {
			notes = append(notes, "Start Codex here and trust the folder: until then it ignores .codex/.")
		}
		return append(notes,
			"In Codex, open /hooks and trust both basisd hooks. Until then it skips them, and its own tools are not guarded.",
			"Codex hides your variables from basisd: add those that your tools and hooks need to env_vars in config.toml.")
	case a.name == "cursor":
		return append(notes, "Restart Cursor, and switch the basisd server on in its MCP settings.")
	case r.User:
		return append(notes, fmt.Sprintf("Restart %s. /mcp and /hooks there should list basisd.", a.title))
	case a.name == "claude":
		return append(notes, "Restart Claude Code here, and approve the basisd server when it asks. /mcp and /hooks should list basisd.")
	}
	return append(notes, "Restart Gemini CLI here and trust the folder: until then it ignores .gemini/. /mcp and /hooks should list basisd.")
}
