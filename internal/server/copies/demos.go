package copies

import (
	"bytes"
	"embed"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/spell"
)

// Archives, because go:embed leaves out a folder that has a go.mod. An archive's comment describes it.
//
//go:embed demos/*.txtar
var demos embed.FS

// DemoInfo describes a sample project. Its spec is "demo:" and its name.
type DemoInfo struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Demos lists the sample projects, by name.
func Demos() []DemoInfo {
	var all []DemoInfo
	for _, name := range demoNames() {
		archive, _ := demo(name)
		all = append(all, DemoInfo{name, strings.TrimSpace(string(archive.Comment))})
	}
	return all
}

func demoNames() (names []string) {
	entries, _ := demos.ReadDir("demos")
	for _, e := range entries {
		names = append(names, strings.TrimSuffix(e.Name(), ".txtar"))
	}
	return names
}

func demo(name string) (*txtar.Archive, error) {
	text, err := demos.ReadFile("demos/" + name + ".txtar")
	if err != nil {
		name = plain.Cut(name, 80)
		return nil, refuse("there is no demo called %q: %s", name, spell.Hint(name, demoNames()))
	}
	return txtar.Parse(text), nil
}

func copyDemo(out *sink, name string) error {
	archive, err := demo(name)
	if err != nil {
		return err
	}
	slices.SortFunc(archive.Files, func(a, b txtar.File) int { return strings.Compare(a.Name, b.Name) })
	previous := ""
	for _, f := range archive.Files {
		for i, c := range f.Name {
			if c == '/' && !strings.HasPrefix(previous, f.Name[:i+1]) {
				if err := out.Folder(f.Name[:i], 0o755); err != nil {
					return err
				}
			}
		}
		if err := out.File(f.Name, 0o644, int64(len(f.Data)), bytes.NewReader(f.Data)); err != nil {
			return err
		}
		previous = f.Name
	}
	return nil
}
