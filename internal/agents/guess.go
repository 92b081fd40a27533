package agents

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/basisd/basisd/tool"
)

// The words that tools commonly have in their names and keys.
const (
	shellKeys   = "command commands cmd cmdline script argv"
	folderKeys  = "cwd workdir"
	pathKeys    = "path paths file files filename filenames filepath filepaths dir directory folder source destination src dest"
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
	var texts, paths []string
	eachMember(in.Fields(), func(key string, values []string) {
		switch words := append([]string{""}, wordsIn(key)...); {
		case oneOf(contentKeys, words...):
			changes = true
		case len(values) == 0:
		case oneOf(folderKeys, words...) || slices.Contains(words, "working"):
			plan.Dir = from(g.dir, values[0])
		case oneOf("argv command cmd", words[len(words)-1]) && len(values) > 1:
			texts = append(texts, quote(values))
		case oneOf(shellKeys, words[len(words)-1]) || slices.Equal(words[1:], []string{"command", "line"}):
			texts = append(texts, values...)
		case oneOf(pathKeys, words[len(words)-1]) || slices.Equal(words[1:], []string{"file", "name"}) || strings.HasPrefix(values[0], "file://"):
			paths = append(paths, values...)
		}
	})
	plan.Shell = strings.Join(texts, "\n")
	for _, path := range g.agent.spelt(paths) {
		plan.Reads = append(plan.Reads, from(plan.Dir, fromURL(path)))
	}
	if changes || !g.remote && !oneOf(lookVerbs, wordsIn(g.name)...) {
		plan.Writes = plan.Reads
	}
	return plan, nil
}

// eachMember visits the members of every object in a value, with the strings that each has itself or in a list.
func eachMember(value any, visit func(key string, values []string)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			eachMember(item, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			values, _ := pathsAt([]string{key}, value)
			visit(key, values)
			eachMember(value[key], visit)
		}
	}
}

var nameParts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`) })

// wordsIn splits filePath, file_path and FilePath alike.
func wordsIn(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(nameParts().FindAllString(name, 16), " ")))
}

func oneOf(list string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return word != "" && strings.Contains(" "+list+" ", " "+word+" ") })
}
