package cli

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/host"
	"github.com/spf13/cobra"
)

//go:embed starter
var starter embed.FS

var starterFiles = []string{"tools", "hooks", "policy_test"}

const starterTour = `
Try a call that is allowed, and one that is denied:

  basisd call count_lines '{"path": ".basis/tools.yaml"}'
  basisd call count_lines '{"path": ".env"}'

Then see both with ` + "`basisd log`, try the rules with `basisd policy test`,\nand put your agent under them with `basisd connect`.\n"

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		Short:   "Write a .basis/ with a working tool and a starter policy",
		Long:    "Writes the files of .basis/ that are not there yet, and trusts only those. It overwrites nothing.",
		Example: "  basisd init\n  basisd init -C ~/src/api",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.init() },
	}
}

func (a *app) init() error {
	p, err := a.here()
	if err != nil {
		return err
	}
	var written []string
	for _, name := range starterFiles {
		stem := filepath.Join(p.root, ".basis", name)
		if file := existing(stem); file != "" {
			fmt.Fprintf(a.stdout, "Kept  %s\n", shorten(file))
			continue
		}
		if name == "hooks" && p.remembers() {
			fmt.Fprintln(a.stdout, p.hooks.Notice())
			continue // ours would take their place in the memory
		}
		if name == "policy_test" && !slices.Contains(written, filepath.Join(p.root, ".basis", "hooks.yaml")) {
			continue // our cases would fail against someone else's hooks
		}
		content, _ := starter.ReadFile("starter/" + name + ".yaml")
		if err := create(stem+".yaml", content); err != nil {
			return err
		}
		written = append(written, stem+".yaml")
		fmt.Fprintf(a.stdout, "Wrote %s\n", shorten(stem+".yaml"))
	}

	report, err := p.builder.Inspect()
	if err != nil {
		return err
	}
	ours := slices.DeleteFunc(report.Entries, func(e host.Entry) bool {
		return !slices.Contains(written, e.File)
	})
	if err := p.grant(ours); err != nil {
		return err
	}
	if len(written) == len(starterFiles) {
		fmt.Fprint(a.stdout, starterTour)
	}
	return nil
}

func create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
