package agents

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/basisd/basisd/tool"
)

// The words that tools commonly have in their names and keys.
const (
	shellKeys   = "command commands cmd cmdline argv"
	shellNames  = "shell bash sh terminal command"
	folderKeys  = "cwd workdir"
	pathKeys    = "path paths file files filename filenames filepath filepaths dir directory folder source destination src dest"
	urlKeys     = "url urls"
	endKeys     = "from to target" // paths only beside one that says so, or in a tool that moves or copies
	contentKeys = "content contents edits patch diff"
	lookVerbs   = "read view get list ls search find grep glob show cat open inspect stat fetch"
	changeVerbs = "write create edit update replace patch append insert save delete remove rm move rename copy put set mkdir"
)

// guess works out, from the names in a call, what a tool that is in no table would do.
type guess struct {
	agent     *Agent
	name, dir string
	remote    bool // it is an MCP server's, so its paths may well not be files here
}

// like returns the name of basisd's that hooks should know the tool by, if its input suggests one.
func (g guess) like(input json.RawMessage) string {
	in, _ := tool.ParseInput(input)
	switch plan, _ := g.plan(in); {
	case plan.Shell != "":
		return execute
	case len(plan.Writes) > 0:
		return writeFile
	case len(plan.Reads) > 0:
		return readFile
	}
	return ""
}

func (g guess) plan(in tool.Input) (tool.Plan, error) {
	plan, changes := tool.Plan{Dir: g.dir}, oneOf(changeVerbs, wordsIn(g.name)...)
	var texts, paths, ends []string
	eachMember(in.Fields(), func(object map[string]any, key string, values []string) {
		words := append([]string{""}, wordsIn(key)...)
		changes = changes || oneOf(contentKeys, words[len(words)-1])
		switch last := words[len(words)-1]; {
		case len(values) == 0:
		case oneOf(folderKeys, words...) || slices.Contains(words, "working"):
			plan.Dir = from(g.dir, values[0])
		case g.isShell(words):
			texts = append(texts, commandsIn(object, last, values)...)
		case oneOf(pathKeys, last) || slices.Equal(words[1:], []string{"file", "name"}) || strings.HasPrefix(values[0], "file://"):
			paths = append(paths, values...)
		case oneOf(urlKeys, last) && strings.Contains(values[0], "://"):
			plan.URLs = append(plan.URLs, values...)
		case oneOf(endKeys, last):
			ends = append(ends, values...)
		case strings.Contains(values[0], "*** Begin Patch"):
			patched, _ := readPatch(values[0], "")
			paths, changes = append(paths, touched(patched)...), true
		}
	})
	if len(paths) > 0 || oneOf("move rename copy", wordsIn(g.name)...) {
		paths = append(paths, ends...)
	}
	plan.Shell = strings.Join(texts, "\n")
	for _, path := range g.agent.spelt(paths) {
		plan.Reads = append(plan.Reads, from(plan.Dir, fromURL(path)))
	}
	if changes || !g.remote && !oneOf(lookVerbs, wordsIn(g.name)...) {
		plan.Writes = plan.Reads
	}
	return plan, nil
}

// isShell reports whether a key's words suggest shell text. An MCP server's script is as likely to be in another language.
func (g guess) isShell(words []string) bool {
	last := words[len(words)-1]
	return oneOf(shellKeys, last) || slices.Equal(words[1:], []string{"command", "line"}) ||
		last == "script" && (!g.remote || oneOf(shellNames, wordsIn(g.name)...))
}

// commandsIn returns the shell text in a member: several commands, or one as a list of words, or with its arguments beside it.
func commandsIn(object map[string]any, key string, values []string) []string {
	switch args := append(scalars(object["args"]), scalars(object["arguments"])...); {
	case key == "commands" || key == "script":
		return values
	case len(values) > 1:
		return []string{quote(append(values, args...))}
	case len(args) > 0:
		return []string{values[0] + " " + quote(args)}
	}
	return values
}

// eachMember visits the members of every object in a value, with the texts that each has itself or in a list.
func eachMember(value any, visit func(object map[string]any, key string, values []string)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			eachMember(item, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			visit(value, key, scalars(value[key]))
			eachMember(value[key], visit)
		}
	}
}

// scalars returns a string, or the strings and numbers in a list.
func scalars(value any) (texts []string) {
	if text, ok := value.(string); ok && text != "" {
		return []string{text}
	}
	items, _ := value.([]any)
	for _, item := range items {
		switch item.(type) {
		case string, json.Number:
			texts = append(texts, fmt.Sprint(item))
		}
	}
	return texts
}

var nameParts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`) })

// wordsIn splits filePath, file_path and FilePath alike.
func wordsIn(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(nameParts().FindAllString(name, 16), " ")))
}

func oneOf(list string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return word != "" && strings.Contains(" "+list+" ", " "+word+" ") })
}
