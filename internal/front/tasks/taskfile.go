package tasks

import (
	"cmp"
	"errors"
	"iter"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

var taskfileNames = strings.Fields(`Taskfile.yml taskfile.yml Taskfile.yaml taskfile.yaml
	Taskfile.dist.yml taskfile.dist.yml Taskfile.dist.yaml taskfile.dist.yaml`)

func readTaskfile(l *List, text string) error {
	l.runWith("task", "--taskfile", taskfileNames...)
	return taskfile{List: l, path: filepath.Join(l.dir, l.name)}.read(text)
}

// taskfile is one file, with what those that include it have said of it.
type taskfile struct {
	*List
	path, namespace string
	excludes        []string // by their whole names
	variables       []string // that have values already
}

func (f taskfile) read(text string) error {
	var top struct{ Tasks, Includes, Vars yaml.Node }
	if err := yaml.Unmarshal([]byte(text), &top); err != nil {
		return errors.New(strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
	}
	f.variables = slices.Concat(f.variables, keys(&top.Vars))
	for key, value := range pairs(&top.Tasks) {
		if err := f.task(key, value); err != nil {
			f.skip(f.namespace+key.Value, strings.Join(strings.Fields(err.Error()), " "))
		}
	}
	for key, value := range pairs(&top.Includes) {
		f.follow(key.Value, value)
	}
	return nil
}

var variableName = regexp.MustCompile(`^\w+$`)

func (f taskfile) task(key, value *yaml.Node) error {
	var t struct {
		Desc, Summary string
		Internal      bool
		Prompt, Vars  yaml.Node
		Platforms     []string
		Requires      struct{ Vars []yaml.Node }
	}
	if value.Kind == yaml.MappingNode { // or else it is only its commands
		if err := value.Decode(&t); err != nil {
			return err
		}
	}
	name := f.namespace + key.Value
	here := []string{runtime.GOOS, runtime.GOARCH, runtime.GOOS + "/" + runtime.GOARCH}
	elsewhere := len(t.Platforms) > 0 && !slices.ContainsFunc(t.Platforms, func(p string) bool { return slices.Contains(here, p) })
	switch {
	case t.Internal || elsewhere || isPrivate(key.Value) || strings.ContainsAny(name, "*=") || slices.Contains(f.excludes, name):
		return nil
	case !t.Prompt.IsZero():
		return errors.New(asksFirst)
	}

	var params []param
	for _, n := range t.Requires.Vars {
		var v struct {
			Name string
			Enum []string
		}
		_ = n.Decode(&v) // it may be only a name
		v.Name = cmp.Or(v.Name, n.Value)
		if variableName.MatchString(v.Name) && !slices.Contains(append(keys(&t.Vars), f.variables...), v.Name) {
			params = append(params, param{name: v.Name, prefix: v.Name + "=", choices: v.Enum, pasted: true})
		}
	}
	f.add(task{name, cmp.Or(prose(t.Desc), prose(t.Summary), prose(strings.Split(key.HeadComment, "\n")...)), params})
	return nil
}

func (f taskfile) follow(namespace string, value *yaml.Node) {
	var include struct {
		Taskfile                    string
		Internal, Flatten, Optional bool
		Excludes                    []string
		Vars                        yaml.Node
	}
	_ = value.Decode(&include) // it may be only a path
	path := cmp.Or(include.Taskfile, value.Value)
	if include.Internal {
		return
	}
	if strings.Contains(path, "{{") || strings.Contains(path, "://") {
		f.skip(path, "only task could find it")
		return
	}
	path = from(filepath.Dir(f.path), path)
	f.path, f.variables = filepath.Join(path, firstIn(path, taskfileNames...)), slices.Concat(f.variables, keys(&include.Vars))
	if !include.Flatten {
		f.namespace += namespace + ":"
	}
	for _, name := range include.Excludes {
		f.excludes = append(slices.Clip(f.excludes), f.namespace+name)
	}
	if !include.Optional || exists(f.path) {
		f.include(f.path, f.read)
	}
}

// pairs yields a mapping's keys and values in order.
func pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
			if key, value := n.Content[i], n.Content[i+1]; key.Tag != "!!merge" && !yield(key, cmp.Or(value.Alias, value)) {
				return
			}
		}
	}
}

func keys(n *yaml.Node) (names []string) {
	for key := range pairs(n) {
		names = append(names, key.Value)
	}
	return names
}
