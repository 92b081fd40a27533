package agents

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// claudeTools is Claude Code's tool for each of basisd's: its name, its key for a path, and its other keys.
var claudeTools = map[string]struct {
	name, path string
	keys       []string
}{
	execute:   {"Bash", "", []string{"command", "description"}},
	readFile:  {"Read", "file_path", nil},
	writeFile: {"Write", "file_path", []string{"content"}},
	editFile:  {"Edit", "file_path", []string{"old_string", "new_string", "replace_all"}},
	search:    {"Grep", "path", []string{"pattern", "glob", "-i"}},
	listFiles: {"Glob", "path", []string{"pattern"}},
}

// builtins are basisd's own tools, described as the agents' are.
var builtins = map[string]native{
	execute:   {like: execute, renames: map[string]string{"command": "argv"}},
	readFile:  {like: readFile, paths: []string{"path"}},
	writeFile: {like: writeFile, paths: []string{"path"}},
	editFile: {
		like: editFile, paths: []string{"path"},
		renames: map[string]string{"old_string": "old", "new_string": "new", "replace_all": "replace_all"},
	},
	search:    {like: search, paths: []string{"root"}, renames: map[string]string{"glob": "glob", "-i": "ignore_case"}},
	listFiles: {like: listFiles, paths: []string{"path"}},
}

// Call is a call to any agent's tool, or to one of basisd's.
type Call struct {
	Agent, Tool, Like string
	Foreign           bool // the tool is the agent's own
	Input             json.RawMessage
	Root              string // what its relative paths start from
}

// View is a call as Claude Code would have made it.
type View struct {
	Tool  string
	Input json.RawMessage

	call Call
	own  map[string]string // the call's key for each of Input's that can be rewritten; nil if Input is the call's
}

// AsClaude returns a call as a Claude Code hook expects to see it. Claude
// Code's tools take one file each, so a call on several has a view for each.
func (c Call) AsClaude() ([]View, error) {
	n, known := builtins[c.Tool]
	if c.Foreign {
		a := cmp.Or(Find(c.Agent), claude)
		n = a.tools[c.Tool]
		known = a != claude && n.like != "" && n.like == c.Like
	}
	if !known {
		name := c.Tool
		if strings.HasPrefix(c.Like, "mcp__") && claude.tools[name].server == "" {
			name = c.Like
		}
		return []View{{Tool: name, Input: c.Input, call: c}}, nil
	}
	in, err := tool.ParseInput(c.Input)
	if err != nil {
		return nil, err
	}
	if !n.patches {
		return c.views(n, in)
	}
	command, _ := in.Fields()[n.textKey()].(string)
	if n.like != execute {
		changes, err := readPatch(command, c.Root)
		return c.patchViews(changes), err
	}
	changes, err := patchesIn(command, c.Root)
	if err != nil {
		return nil, err
	}
	views, err := c.views(n, in)
	return append(views, c.patchViews(changes)...), err
}

func (c Call) views(n native, in tool.Input) ([]View, error) {
	as, given := claudeTools[n.like], objectOf(c.Input)
	shown, own := object{}, map[string]string{}
	maps.Copy(own, n.renames)
	for _, key := range as.keys {
		if name := cmp.Or(own[key], key); given.Has(name) {
			shown[key], own[key] = given[name], name
		}
	}
	if n.like == listFiles && !shown.Has("pattern") {
		shown["pattern"] = rawjson.Must("*")
	}
	if n.like == execute {
		if own["command"] == "argv" {
			shown["command"] = rawjson.Must(quote(given.Texts("argv")))
		}
		return []View{{as.name, rawjson.Must(shown), c, own}}, nil
	}

	paths, err := cmp.Or(Find(c.Agent), claude).files(n, n.paths, in.Fields(), c.Root)
	if len(paths) == 0 {
		paths = []string{c.Root}
	}
	key := n.paths[max(0, slices.IndexFunc(n.paths, given.Has))]
	if len(paths) == 1 && given.Texts(key) == nil {
		own[as.path] = key
	}
	var views []View
	for _, path := range paths {
		shown[as.path] = rawjson.Must(path)
		views = append(views, View{as.name, rawjson.Must(shown), c, own})
	}
	return views, err
}

func (c Call) patchViews(changes []change) []View {
	var views []View
	for _, change := range changes {
		added, removed := strings.Join(change.added, ""), strings.Join(change.removed, "")
		name, shown := "Edit", message{"file_path": change.path, "old_string": removed, "new_string": added}
		if change.creates {
			name, shown = "Write", message{"file_path": change.path, "content": added}
		}
		views = append(views, View{name, rawjson.Must(shown), c, map[string]string{}})
	}
	return views
}
