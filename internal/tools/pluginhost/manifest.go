package pluginhost

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/plugins"
	"github.com/basisd/basisd/tool"
)

const defaultTimeout = 2 * time.Minute

// Read reads a manifest. What is wrong with it is left in f.Problems.
func Read(site launch.Site, f *conf.File) []*Client {
	var clients []*Client
	section, passEnv := f.Section("plugins")
	for name, n := range section.Members() {
		if n.Object("command", "cwd", "env", "sha256", "config", "timeout_ms", "platforms", "build") == nil {
			continue
		}
		c, faults := Check(site, plugins.Plugin{
			Name:    name,
			Command: launch.ReadCommand(n.Get("command")),
			Dir:     n.Get("cwd").Text(),
			Env:     n.Get("env").TextMap(),
			PassEnv: passEnv,
			Config:  n.Get("config").JSON(),
			Timeout: n.Get("timeout_ms").Millis(),
			SHA256:  readChecksums(n.Get("sha256")),

			Platforms: readPlatforms(n.Get("platforms")),
			Build:     launch.ReadCommand(n.Get("build")),
		}, n.Origin())
		faults.Report(n)
		clients = append(clients, c)
	}
	return clients
}

func readChecksums(n *conf.Node) map[string]string {
	if n == nil || n.IsObject() {
		return n.TextMap()
	}
	return map[string]string{plugins.AnyPlatform: n.Text()}
}

var (
	checksumForm = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)
	platformForm = regexp.MustCompile(`^(\*|[a-z0-9]+/[a-z0-9]+)$`)
)

// Check binds a declaration to a workspace, and says what is wrong with it.
func Check(site launch.Site, p plugins.Plugin, origin conf.Origin) (*Client, conf.Faults) {
	var faults conf.Faults
	if err := tool.CheckName(p.Name); err != nil {
		faults.Add("", "%v", err)
	}
	if len(p.Config) > 0 && !json.Valid(p.Config) {
		faults.Add("config", "it is not valid JSON")
		p.Config = nil
	}
	for _, platform := range slices.Sorted(maps.Keys(p.SHA256)) {
		checkChecksum(&faults, p.SHA256[platform], "sha256", platform)
	}
	site = checkSupply(site, &p, &faults)
	p.Timeout = cmp.Or(p.Timeout, defaultTimeout)
	program := launch.Program{
		Kind: launch.Plugin, Name: p.Name, Origin: origin,
		Argv: p.Command, Dir: p.Dir, Env: p.Env, PassEnv: p.PassEnv,
		Terms: slices.Concat(launch.Term("sha256", p.SHA256, p.SHA256 != nil), launch.Term("config", p.Config, len(p.Config) > 0)),
	}
	site.Check(program, &faults)
	return newClient(site, p, program), faults
}

// checkChecksum takes the path of a checksum, whose second step is its platform.
func checkChecksum(faults *conf.Faults, sum string, path ...string) {
	if !platformForm.MatchString(path[1]) {
		faults.AddAt(path[:2], "a platform is os/arch, such as linux/amd64")
	} else if !checksumForm.MatchString(sum) {
		faults.AddAt(path, "expected 64 hex digits: the first word that sha256sum prints")
	}
}

// verify holds the program to its pin. go-plugin's own check does not cover a process that we start ourselves.
func verify(p plugins.Plugin, c child.Command) error {
	if p.SHA256 == nil {
		return nil
	}
	want := cmp.Or(p.SHA256[Platform], p.SHA256[plugins.AnyPlatform])
	if want == "" {
		return fmt.Errorf("its sha256 has no entry for %s: add one", Platform)
	}
	if err := c.Check(); err != nil {
		return err
	}
	got, err := launch.FileDigest(c.Files(), c.Path)
	if err != nil {
		return fmt.Errorf("checking its sha256: %s", c.Secrets.Hide(err.Error()))
	}
	if !strings.EqualFold(got, want) {
		return fmt.Errorf("the sha256 of %s is %s, not the pinned %s: restore the program, or update the pin", c.Name, got, want)
	}
	return nil
}
