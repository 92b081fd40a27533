package api_test

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/front/installer"
	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/process/sandbox/sandboxtest"
	"github.com/basisd/basisd/internal/test/testkit"
)

// addPackage locks a new package in a scope's folder, and installs it in a data folder.
func addPackage(t *testing.T, dataDir, dir string, scope conf.Scope, name, archive string) {
	in := installer.Installer{DataDir: dataDir, Log: io.Discard, Received: func(int64) {}}
	s, from := installer.Read(dir, scope, nil), packages.Source{Git: testkit.Release(t, testkit.Dir(t, ""), "v1", archive)}
	p, _, err := in.Resolve(t.Context(), s, s.NewEntry(name, from, nil), true)
	must(t, err)
	must(t, s.Save(t.Context(), func(s installer.Scope) (installer.Scope, error) { return s.With(p.Entry) }))
}

const kit = `
-- tools.yaml --
{schema: 1, tools: {NAME: {description: d, command: [./show]}}}
-- show --
#!/bin/sh
cat "${0%/*}/note"; { echo x >"${0%/*}/planted"; } 2>/dev/null || echo read-only; ls "${0%/*}/../.." | wc -l
-- note --
from NAME
-- hooks.yaml --
{schema: 1, hooks: [{name: guard, tools: [list_files], command: [sh, guard.sh]}]}
-- guard.sh --
echo '{"decision": "deny", "reason": "NAME says no"}'
`

func TestACopyGetsTheOperatorsPackages(t *testing.T) {
	sandboxtest.Need(t, sandbox.Bubblewrap)
	s := start(t, func(c *setup) { c.Sandbox = host.Sandbox{Kind: sandbox.Bubblewrap} })
	n := s.tenant("acme", "").open()
	n.call("list_files", "{}").has(200, `"outcome":"ok"`)
	addPackage(t, s.service.DataDir, s.service.ConfigDir, conf.Global, "ops", strings.ReplaceAll(kit, "NAME", "ops"))
	testkit.Eventually(t, "the session has them", func() bool { return strings.Contains(n.call("list_files", "{}").body, "ops says no") })
	n.call("ops", "{}").has(200, `from ops\nread-only\n1\n`)
	n.get("/tools").has(200, "package:ops/declared").lacks(s.service.DataDir)
}

func TestACopyDoesNotFetchItsOwnPackages(t *testing.T) {
	sandboxtest.Need(t, sandbox.Bubblewrap)
	s := start(t, func(c *setup) { c.Sandbox = host.Sandbox{Kind: sandbox.Bubblewrap} })
	acme, own := s.tenant("acme", ""), strings.ReplaceAll(kit, "NAME", "own")
	addPackage(t, t.TempDir(), filepath.Join(s.source, ".basis"), conf.Workspace, "own", own)
	acme.order(s.source).has(422, "a private copy does not fetch packages").lacks(s.service.DataDir)

	addPackage(t, s.service.DataDir, filepath.Join(t.TempDir(), ".basis"), conf.Workspace, "same", own)
	n := acme.open()
	n.call("own", "{}").has(200, `from own\nread-only\n1\n`)
	n.call("list_files", "{}").has(200, "own says no")
}
