package surface

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/front/cli"
)

var (
	subcommand = regexp.MustCompile(`(?m)^  (\S+) `)
	flagUsage  = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S)?`)
)

// commands reads a command's help, and that of each one under it. A flag that is inherited is listed where it is declared.
func commands(t *testing.T, command string) []string {
	help := helpOf(t, command)
	section := func(heading string) string {
		_, text, _ := strings.Cut(help, "\n"+heading+":\n")
		text, _, _ = strings.Cut(text, "\n\n")
		return text
	}
	lines := []string{"command " + command}
	for _, f := range flagUsage.FindAllStringSubmatch(section("Flags"), -1) {
		for _, name := range strings.Fields(f[1] + " " + f[2]) {
			if f[3] != "" {
				name += " VALUE"
			}
			if f[2] != "--help" || command == "basisd" {
				lines = append(lines, "command "+command+", flag "+name)
			}
		}
	}
	for _, sub := range subcommand.FindAllStringSubmatch(section("Available Commands"), -1) {
		lines = append(lines, commands(t, command+" "+sub[1])...)
	}
	return lines
}

func helpOf(t *testing.T, command string) string {
	out, err := os.Create(filepath.Join(t.TempDir(), "help"))
	must(t, err)
	defer out.Close()
	stdout := os.Stdout
	os.Stdout = out
	code := cli.Main(append(strings.Fields(command)[1:], "--help"))
	if os.Stdout = stdout; code != 0 {
		t.Fatalf("%s --help exited with %d", command, code)
	}
	return string(read(t, out.Name()))
}

// matches returns every match in the packages' source, for any platform.
func matches(t *testing.T, packages []goPackage, pattern string) (found [][]string) {
	expression := regexp.MustCompile(pattern)
	for _, p := range packages {
		for _, name := range slices.Concat(p.GoFiles, p.IgnoredGoFiles) {
			if !strings.HasSuffix(name, "_test.go") {
				found = append(found, expression.FindAllStringSubmatch(string(read(t, filepath.Join(p.Dir, name))), -1)...)
			}
		}
	}
	return found
}

// exitCodes lists the command line's constants of the form exitDenied = 4.
func exitCodes(t *testing.T, linked []goPackage) (lines []string) {
	front := slices.DeleteFunc(slices.Clone(linked), func(p goPackage) bool { return p.ImportPath != module+"internal/front/cli" })
	for _, constant := range matches(t, front, `\bexit([A-Z]\w*) += (\d+)`) {
		lines = append(lines, fmt.Sprintf("exit %s, %s", constant[2], strings.ToLower(constant[1])))
	}
	return lines
}

// variables lists those that the source names and the manual documents. The others pass between our own processes.
func variables(t *testing.T, linked []goPackage) (lines []string) {
	pages, err := filepath.Glob("../../../docs/*.md")
	must(t, err)
	const form = `[A-Z]+_[A-Z_]+`
	var documented []string
	for _, page := range pages {
		documented = append(documented, regexp.MustCompile(form).FindAllString(string(read(t, page)), -1)...)
	}
	for _, literal := range matches(t, linked, `"(`+form+`)"`) {
		name := literal[1]
		if strings.HasSuffix(name, "_") { // a prefix, as the manual writes one
			name += "NAME"
		}
		if slices.Contains(documented, name) {
			lines = append(lines, "variable "+name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}
