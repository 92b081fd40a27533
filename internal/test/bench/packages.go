package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/basisd/basisd/host"
)

// fivePackages opens a workspace with five installed packages, against one with the same tools, rules and skills in .basis/.
var fivePackages = benchmark{name: "packages", measure: func(l *lab) ([]row, error) {
	packaged, plain := filepath.Join(l.home, "packaged"), filepath.Join(l.home, "plain")
	if err := os.Mkdir(packaged, 0o755); err != nil {
		return nil, err
	}
	all := map[string]string{}
	for i := range 5 {
		kit, files := filepath.Join(l.home, fmt.Sprint("kit", i)), kitFiles(i)
		for name, text := range files {
			all[name] += text
		}
		for n := range 50 { // as a plugin's source would be
			files[fmt.Sprintf("src/file%d.go", n)] = fmt.Sprintf("%4096d", n)
		}
		const publish = `git init -q "$1" && cd "$1" && git add . && git -c user.name=a -c user.email=a@example.com commit -qm first`
		add := l.basisd("packages", "add", kit, "--yes")
		add.Args, add.Stderr = append(add.Args, "-C", packaged), nil
		if err := errors.Join(writeKit(kit, files), l.command("sh", "-c", publish, "sh", kit).Run(), add.Run()); err != nil {
			return nil, err
		}
	}
	if err := writeKit(filepath.Join(plain, ".basis"), all); err != nil {
		return nil, err
	}
	data := filepath.Join(l.home, ".local/share/basisd")
	opening := func(dir string, hooksOnly bool) step {
		b := host.NewWorkspaceBuilder(dir).WithRuntimeBuilder(l.runtime().WithDataDir(data)).WithLastingHooks(data)
		if hooksOnly {
			b = b.WithHooksOnly()
		}
		return func() error {
			w, err := b.Open(l.ctx)
			if err != nil {
				return err
			}
			return w.Close()
		}
	}
	whole, err := turns{rounds: 200, times: 1}.medians(time.Microsecond, opening(packaged, false), opening(plain, false))
	if err != nil {
		return nil, err
	}
	hooks, err := turns{rounds: 200, times: 1}.medians(time.Microsecond, opening(packaged, true), opening(plain, true))
	if err != nil {
		return nil, err
	}
	return []row{{"opening", whole[0], whole[1], "µs", 1.2}, {"for a hook", hooks[0], hooks[1], "µs", 1.2}}, nil
}}

// kitFiles returns four tools, four rules and a skill, the first two without their files' heading.
func kitFiles(kit int) map[string]string {
	files := map[string]string{
		fmt.Sprintf("skills/skill%d/SKILL.md", kit): fmt.Sprintf("---\nname: skill%d\ndescription: Review a change.\n---\nRead it.\n", kit),
	}
	for n := 4 * kit; n < 4*kit+4; n++ {
		files["tools.yaml"] += fmt.Sprintf("  tool%d:\n    description: Repeat text.\n    command: [cat]\n"+
			"    input_schema: {type: object, properties: {text%[1]d: {type: string}}}\n", n)
		files["hooks.yaml"] += fmt.Sprintf("  - name: rule%d\n    when: commands.exists(c, c[0] == 'program%[1]d' && 'deploy' in c)\n", n)
	}
	return files
}

func writeKit(dir string, files map[string]string) (err error) {
	headings := map[string]string{"tools.yaml": "schema: 1\ntools:\n", "hooks.yaml": "schema: 1\nhooks:\n"}
	for name, text := range files {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(headings[name]+text), 0o644))
	}
	return err
}
