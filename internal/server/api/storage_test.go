package api_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/test/testkit"
)

func onSQLite(t *testing.T) {
	if postgres != nil {
		t.Skip("it is about SQLite's file")
	}
}

func TestNoServerStartsOnTheFilesOfALostDatabase(t *testing.T) {
	s := start(t, dev)
	s.tenant("acme", "").open()
	client{server: s, path: "/v1/tenants/dev"}.open()
	lost := s.service.Config
	lost.DataDir, lost.DatabaseURL = t.TempDir(), ""
	must(t, os.CopyFS(tenancy.Dir(lost.DataDir, ""), os.DirFS(tenancy.Dir(s.service.DataDir, ""))))
	next, err := tenancy.Open(t.Context(), lost)
	must(t, err)
	defer func() { must(t, next.Close()) }()
	testkit.Contains(t, fmt.Sprint(next.Start(t.Context())), "does not know (acme, dev)", "restore a backup")
	_, err = next.CreateTenant(t.Context(), tenancy.Operator, "acme", tenancy.Settings{})
	testkit.Contains(t, fmt.Sprint(err), "an earlier tenant")
	_, err = next.Provide(t.Context(), tenancy.DevTenant)
	testkit.Contains(t, fmt.Sprint(err), "an earlier tenant")

	must(t, os.Rename(tenancy.Dir(lost.DataDir, ""), filepath.Join(lost.DataDir, "aside")), next.Start(t.Context()))
}

func TestWhatADeletionLeftStopsNoServerAndGoesToNoTenant(t *testing.T) {
	s := start(t, func(c *setup) {
		testkit.Write(t, c.DataDir, "-- tenants/old/audit/2026-01-01.jsonl --\n{}\n")
		must(t, os.MkdirAll(filepath.Join(c.DataDir, "tenants/bare/work"), 0o700))
	})
	s.admin.post("/v1/tenants", `{"id": "old"}`).has(409, "an earlier tenant")
	s.tenant("bare", "").open()
	s.admin.post("/v1/tenants", `{"id": "bare"}`).has(409, "already a tenant")
}

func TestADeletedTenantsPromptsAreInNoFile(t *testing.T) {
	onSQLite(t)
	s := start(t)
	s.tenant("other", "").open().run("stays")
	acme := s.tenant("acme", "")
	acme.open().run(strings.Repeat("confidential ", 2000))
	found := func() bool { // by another process, since closing the file here would drop SQLite's locks
		return exec.CommandContext(t.Context(), "grep", "-rq", "confidential", s.service.DataDir).Run() == nil
	}
	equal(t, found(), true)
	acme.with(adminToken).do("DELETE", "", "").has(204)
	equal(t, found(), false)
}

func TestReadinessSaysThatTheDatabaseIsGone(t *testing.T) {
	onSQLite(t)
	s := start(t)
	must(t, os.Remove(s.files("basisd.db")[0]))
	s.as("").get("/readyz").has(503, "deleted or replaced", "restore a backup").lacks(s.service.DataDir)
}

func TestAMessageSaysThatTheDataFolderHasMoved(t *testing.T) {
	onSQLite(t) // a cluster says it in the run's end
	s := start(t)
	n := s.tenant("acme", "").open()
	_, err := s.database().Exec(t.Context(), `UPDATE conversations SET workspace = '/as/it/was'`)
	must(t, err)
	n.send("hello").has(409, "data folder has moved").lacks("/as/it/was")
	n.get("/diff").has(200)
}

func TestARefusedDiffsHintFitsAnyReason(t *testing.T) {
	s := start(t)
	n := s.tenant("acme", "").open()
	must(t, os.RemoveAll(s.files("tenants/acme/work/*")[0]), os.Symlink(".", filepath.Join(s.files("tenants/acme/work")[0], n.id)))
	n.get("/diff").has(422, "cannot read").lacks("too large")
}
