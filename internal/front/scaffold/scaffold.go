// Package scaffold writes a new plugin, and the copy of the SDK with which a plugin builds where basisd's source is not to be had.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"
	"unicode"

	"github.com/basisd/basisd/tool"
)

// Those in templates/any are for every language. A file is named as its template is, without ".tmpl".
//
//go:embed all:templates
var templates embed.FS

// Language is one that a plugin can be written in.
type Language struct {
	name    string
	build   string // the command that makes bin/NAME, with NAME for the plugin's name
	test    string
	project string // the file at the top of a project
	sdk     func() (sdk, error)
}

var languages = []Language{
	{name: "go", build: "go build -o bin/NAME .", test: "go test", project: "go.mod", sdk: goSDK},
	{name: "js", build: "npm install && npm run build", test: "npm test", project: "package.json", sdk: jsSDK},
}

// Named returns the language that --lang names.
func Named(name string) (Language, error) {
	for _, l := range languages {
		if l.name == name {
			return l, nil
		}
	}
	return Language{}, fmt.Errorf("--lang %q: use go or js", name)
}

// Of returns the language of the project whose top is dir.
func Of(dir string) (Language, error) {
	for _, l := range languages {
		if l.isProject(dir) {
			return l, nil
		}
	}
	return Language{}, noProject("go.mod or package.json")
}

func noProject(missing string) error {
	return fmt.Errorf("found no %s: run this at the top of your project, or start one with `basisd plugin new`", missing)
}

func (l Language) isProject(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, l.project))
	return err == nil
}

// CheckName says why a name will not do for a plugin, its folder and its program.
func CheckName(name string) error {
	if err := tool.CheckName(name); err != nil {
		return err
	}
	if !unicode.IsLetter(rune(name[0])) {
		return fmt.Errorf("%q is not a valid name: start it with a letter", name)
	}
	return nil
}

// New writes a plugin into dir, and names it after that folder. It returns the commands that then build, test and call it.
func (l Language) New(dir string) (next []string, _ error) {
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty: choose another name, or run `basisd plugin sdk` there to add only the SDK", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	sdk, err := l.sdk()
	if err != nil {
		return nil, err
	}
	name := filepath.Base(dir)
	next = []string{strings.Replace(l.build, "NAME", name, 1), l.test, `BASIS_CONFIG_DIR=$PWD basisd call greet '{"name": "world"}'`}
	own, err := l.render(map[string]any{"Name": name, "Go": l.name == "go", "SDK": SDKFolder, "Needs": sdk.needs, "Next": next})
	if err != nil {
		return nil, err
	}
	if err := own.write(dir); err != nil {
		return nil, err
	}
	return next, sdk.write(dir)
}

func (l Language) render(data any) (files, error) {
	set, err := template.ParseFS(templates, "templates/any/*", "templates/"+l.name+"/*")
	if err != nil {
		return nil, err
	}
	rendered := files{}
	for _, t := range set.Templates() {
		var text bytes.Buffer
		if err := t.Option("missingkey=error").Execute(&text, data); err != nil {
			return nil, err
		}
		rendered[strings.TrimSuffix(t.Name(), ".tmpl")] = text.Bytes()
	}
	return rendered, nil
}

// files maps a path to its content.
type files map[string][]byte

func (f files) write(dir string) error {
	for name, content := range f {
		path, mode := filepath.Join(dir, name), fs.FileMode(0o666)
		if bytes.HasPrefix(content, []byte("#!")) {
			mode = 0o777
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, mode); err != nil {
			return err
		}
	}
	return nil
}
