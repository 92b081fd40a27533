package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/basisd/basisd/internal/text/plain"
	sdk "github.com/coder/acp-go-sdk"
)

// builtins says how to show a built-in tool: its kind, the property that it acts on, and the one that holds a path.
var builtins = map[string]struct {
	kind          sdk.ToolKind
	subject, path string
}{
	"read_file":   {sdk.ToolKindRead, "path", "path"},
	"list_files":  {sdk.ToolKindSearch, "path", "path"},
	"search":      {sdk.ToolKindSearch, "pattern", "root"},
	"write_file":  {sdk.ToolKindEdit, "path", "path"},
	"edit_file":   {sdk.ToolKindEdit, "path", "path"},
	"execute":     {kind: sdk.ToolKindExecute, subject: "argv"},
	"spawn":       {kind: sdk.ToolKindThink, subject: "task"},
	"load_skill":  {kind: sdk.ToolKindRead, subject: "name"},
	"read_result": {kind: sdk.ToolKindRead},
}

// description is a call as a client shows it.
type description struct {
	title     string
	kind      sdk.ToolKind
	locations []sdk.ToolCallLocation
}

// describe takes a call as the model made it, so the tool may be unknown and the input invalid.
func describe(root, subagent, name string, input json.RawMessage) description {
	var fields map[string]any
	_ = json.Unmarshal(input, &fields)
	known, ok := builtins[name]
	subject := string(input)
	if ok || subject == "{}" {
		subject = wordsOf(fields[known.subject])
	}
	d := description{title: name + " " + subject, kind: cmp.Or(known.kind, sdk.ToolKindOther), locations: locate(root)}
	if subagent != "" {
		d.title = "[subagent " + subagent + "] " + d.title
	}
	d.title = plain.Cut(strings.TrimSpace(d.title), 120)
	if path, _ := fields[known.path].(string); known.path != "" && path != "" {
		d.locations = locate(root, path)
	}
	return d
}

// wordsOf renders a string, or a list of them so that it is clear where each ends.
func wordsOf(value any) string {
	list, _ := value.([]any)
	words := make([]string, len(list))
	for i, item := range list {
		if words[i] = fmt.Sprint(item); words[i] == "" || strings.ContainsAny(words[i], " \"'\\") {
			words[i] = strconv.Quote(words[i])
		}
	}
	text, _ := value.(string)
	return text + strings.Join(words, " ")
}

func locate(root string, paths ...string) []sdk.ToolCallLocation {
	locations, seen := []sdk.ToolCallLocation{}, map[string]bool{}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		if !seen[path] {
			locations, seen[path] = append(locations, sdk.ToolCallLocation{Path: path}), true
		}
	}
	return locations
}

const maxShown = 128 << 10

// shown keeps an output to a size that an editor can draw.
func shown(output string) string {
	if len(output) <= maxShown {
		return output
	}
	return fmt.Sprintf("%s\n… and %d more bytes, which `basisd sessions show --json` has",
		strings.ToValidUTF8(output[:maxShown], ""), len(output)-maxShown)
}

// verbatim is content that a client will not take for Markdown, nor a terminal for commands.
func verbatim(text string) []sdk.ToolCallContent {
	if text == "" {
		return []sdk.ToolCallContent{}
	}
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(fenced(plain.Text(shown(text)))))}
}

// fenced puts text in a code block that nothing in it can close.
func fenced(text string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}
