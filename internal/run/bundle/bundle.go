// Package bundle reads bundles: folders that each define a kind of agent, by a prompt, a roster and a budget.
package bundle

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/tool"
)

const maxBundles = 100 // in one folder

// Bundle is one kind of agent.
type Bundle struct {
	Name, Description, Prompt string
	Tools                     []string // globs; nil for every tool
	Steps, Tokens             int
	Time                      time.Duration

	Dir  string     // empty for one that is built in
	File *conf.File // its agent.yaml, with all that is wrong with the bundle
}

// Read reads the bundles in a folder. watch is told of each path before it is read.
func Read(dir string, scope conf.Scope, watch func(paths ...string)) (bundles []Bundle) {
	if dir == "" {
		return nil
	}
	watch(dir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		folder := filepath.Join(dir, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") || entry.Type().IsRegular() {
			continue
		}
		prompt := filepath.Join(folder, "prompt.md")
		watch(append(conf.Spellings(folder, "agent"), prompt)...)
		manifest := conf.Find(folder, "agent", scope)
		b := parse(entry.Name(), manifest)
		b.Dir = folder
		fault := func(file, message string) {
			manifest.Problems = append(manifest.Problems, conf.Problem{Origin: conf.Origin{Scope: scope, File: file}, Message: message})
		}
		text, err := conf.ReadText(prompt)
		switch b.Prompt = strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n")); {
		case len(bundles) == maxBundles:
			fault(folder, "there are over "+strconv.Itoa(maxBundles)+" bundles in its folder: remove some")
			return append(bundles, b)
		case manifest.Root == nil && len(manifest.Problems) == 0:
			fault(folder, "a bundle needs an agent.yaml, with a name and a description")
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			fault(prompt, "cannot be read: "+err.Error())
		case !utf8.Valid(text):
			fault(prompt, "it is not UTF-8 text: save it as UTF-8")
		case b.Prompt == "":
			fault(prompt, "a bundle needs this file, to tell its agent what to do")
		}
		bundles = append(bundles, b)
	}
	return bundles
}

func parse(folder string, f *conf.File) Bundle {
	top := f.Root.Object("schema", "name", "description", "runtime", "budget", "$schema")
	runtime, budget := top.Get("runtime").Object("tools", "max_steps"), top.Get("budget").Object("tokens", "wall_seconds")
	b := Bundle{
		Name: folder, Description: strings.Join(strings.Fields(top.Get("description").Text()), " "), File: f,
		Tools: runtime.Get("tools").Patterns(), Steps: count(runtime.Get("max_steps")),
		Tokens: count(budget.Get("tokens")), Time: time.Duration(count(budget.Get("wall_seconds"))) * time.Second,
	}
	if version := top.Get("schema"); version != nil && version.Text() != "1" {
		version.Errorf("%.32s is not a version that this basisd reads: use 1", version.Text())
	}
	switch name, err := top.Get("name"), tool.CheckName(folder); {
	case top == nil:
	case name != nil && name.Text() != folder:
		name.Errorf("a bundle has its folder's name, which is %q: rename one of them", folder)
	case err != nil:
		top.Errorf("rename the folder: %v", err)
	case b.Description == "":
		top.Errorf(`"description" is missing: say in a line what the agent is for`)
	}
	return b
}

func count(n *conf.Node) int {
	if n == nil {
		return 0
	}
	value, err := strconv.ParseInt(strings.ReplaceAll(n.Text(), "_", ""), 10, 32)
	if err != nil || value < 1 {
		n.Errorf("%.32q is not a whole number from 1 to 2147483647", n.Text())
	}
	return int(value)
}

//go:embed builtin
var builtin embed.FS

// BuiltIn returns the bundles that ship with basisd, which callers must not change.
var BuiltIn = sync.OnceValue(func() (bundles []Bundle) {
	manifests, _ := fs.Glob(builtin, "builtin/*/agent.yaml")
	for _, manifest := range manifests {
		text, _ := builtin.ReadFile(manifest)
		prompt, _ := builtin.ReadFile(path.Join(path.Dir(manifest), "prompt.md"))
		b := parse(path.Base(path.Dir(manifest)), conf.Parse(manifest, conf.Supplied, text))
		b.Prompt = strings.TrimSpace(string(prompt))
		bundles = append(bundles, b)
	}
	return bundles
})
