package api_test

import (
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/server/api"
	"github.com/basisd/basisd/internal/test/testkit"
)

// aim fills in a route.
func aim(route, tenant, session string) (method, path string) {
	method, path, _ = strings.Cut(route, " ")
	return method, strings.NewReplacer("{tenant}", tenant, "{session}", session, "{tool}", "list_files", "{approval}", "0").Replace(path)
}

var (
	publicRoutes = []string{"GET /v1/openapi.yaml", "POST /v1/visitors"}
	adminRoutes  = []string{"POST /v1/tenants", "GET /v1/tenants", "PATCH /v1/tenants/{tenant}", "DELETE /v1/tenants/{tenant}"}
)

func TestNoRouteServesTheWrongCaller(t *testing.T) {
	const noSession = "00000000000000000000"
	s := start(t, playground, withFolders)
	acme, rival, visitor := s.tenant("acme", ""), s.tenant("rival", ""), s.visitor()
	ours, sibling, theirs := acme.open(), acme.open(), rival.open()
	visitors := visitor.session(visitor.order("demo:notes-api"))

	for _, route := range slices.DeleteFunc(api.Routes(), func(r string) bool { return slices.Contains(publicRoutes, r) }) {
		try := func(key, tenant, session string) answer {
			method, path := aim(route, tenant, session)
			return s.as(key).do(method, path, "")
		}
		// hidden wants the answer that a tenant or a session would get which does not exist.
		hidden := func(status int, key, tenant, session, absentTenant string) {
			got, want := try(key, tenant, session).has(status), try(key, absentTenant, noSession)
			equal(t, strings.NewReplacer(`\"`+tenant, `\"`+absentTenant, session, noSession).Replace(got.body), want.body)
		}
		for _, key := range []string{"", "guess", "bsk_" + strings.Repeat("A", 26), "bsm_", "bsv_short", adminToken + "x"} {
			hidden(401, key, "acme", ours.id, "nobody")
		}
		inSession := strings.Contains(route, "{session}")
		switch {
		case inSession:
			for _, key := range []string{rival.key, theirs.token, sibling.token, visitor.key, visitors.token} {
				hidden(404, key, "acme", ours.id, "nobody")
			}
			hidden(404, rival.key, "rival", ours.id, "rival")
			hidden(404, adminToken, "rival", ours.id, "rival")
			hidden(404, s.visitor().key, "playground", visitors.id, "playground")
		case strings.Contains(route, "{tenant}"):
			hidden(404, rival.key, "acme", ours.id, "nobody")
			hidden(404, visitor.key, "acme", ours.id, "nobody")
			hidden(403, theirs.token, "acme", ours.id, "nobody")
		}
		if !strings.Contains(route, "/tools") && !strings.HasSuffix(route, "/mcp") {
			try(ours.token, "acme", ours.id).has(403)
		}
		if slices.Contains(adminRoutes, route) {
			try(acme.key, "acme", ours.id).has(403, "admin token")
		}
		if slices.Contains(adminRoutes, route) || strings.HasSuffix(route, "/keys") || strings.HasSuffix(route, "/usage") {
			try(visitor.key, "playground", visitors.id).has(403)
		}
	}
	s.holds(4)
	acme.get("/calls").has(200, `"calls":[]`)
	rival.get("/sessions").has(200, theirs.id).lacks(ours.id)
	ours.with(ours.token).get("/tools").has(200, "read_file")
}

func TestWithNoAdminTokenItsRoutesAreClosed(t *testing.T) {
	closed := func(c *setup) { c.AdminToken = "" }
	serve, local := start(t, closed), start(t, closed, dev)
	for _, route := range adminRoutes {
		method, path := aim(route, "dev", "")
		serve.as("").do(method, path, "", "Authorization", "Bearer ").has(401)
		local.as("").do(method, path, "").has(403, "BASIS_ADMIN_TOKEN")
	}
	serve.as("").post("/v1/visitors", "").has(404, "not a playground")
	serve.as("bsv_" + strings.Repeat("A", 26)).get("/v1/demos").has(401)
}

func TestForeignPagesAreRefused(t *testing.T) {
	local := start(t, dev)
	for _, route := range api.Routes() {
		method, path := aim(route, "dev", "0")
		local.as("").do(method, path, "", "Origin", "https://other.example").has(403, "another site")
		local.as("").do(method, path, "", "Host", "other.example", "Origin", "http://other.example").has(403, "Host")
	}
	proxied := start(t, func(c *setup) { c.PublicURL = &url.URL{Scheme: "https", Host: "basisd.example"} })
	exposed := start(t, func(c *setup) { c.Loopback = false })
	for _, c := range []struct {
		*server
		host, origin string
		want         int
	}{
		{local, "", local.url, 200}, {local, "localhost:1", "", 200}, {local, "[::1]:1", "", 200},
		{local, "", "null", 403}, {local, "", "http://127.0.0.1:1", 403}, {local, "localhost.other.example", "", 403},
		{proxied, "basisd.example", "https://basisd.example", 200}, {proxied, "", "https://basisd.example", 200},
		{proxied, "", "http://basisd.example", 403}, {proxied, "other.example", "", 403},
		{exposed, "basisd.internal", "", 200}, {exposed, "basisd.internal", "https://other.example", 403},
	} {
		c.admin.get("/v1/demos", "Host", c.host, "Origin", c.origin).has(c.want)
	}
	proxied.tenant("acme", "").order("").has(201, `"mcp_url":"https://basisd.example/v1/tenants/acme/sessions/`)
}

func TestBadRequestsGetAClearRefusal(t *testing.T) {
	s := start(t)
	acme := s.tenant("acme", "")
	n := acme.open()
	tenants, sessions := "/v1/tenants", acme.path+"/sessions"
	for _, c := range []struct {
		method, path, body string
		status             int
		says               string
	}{
		{"POST", tenants, `{"id": "../up"}`, 400, "cannot be a tenant's id"},
		{"POST", tenants, `{"id": "Acme"}`, 400, "cannot be a tenant's id"},
		{"POST", tenants, ``, 400, "cannot be a tenant's id"},
		{"POST", tenants, `{"id": "acme"}`, 409, "already"},
		{"POST", tenants, `{"id": "dev"}`, 409, "kept for"},
		{"POST", tenants, `{"id": "a", "roots": ["src"]}`, 400, "absolute"},
		{"POST", tenants, `{"id": "a", "git_prefixes": ["https://me:hunter2@git.example"]}`, 400, "credentials"},
		{"POST", tenants, `{"id": "a", "demos": ["x"]}`, 400, "no demo"},
		{"PATCH", acme.path, `{"max_runs": -1}`, 400, "negative"},
		{"PATCH", acme.path, `{"max_runs": 1.5}`, 400, "max_runs"},
		{"PATCH", acme.path, `{"id": "other"}`, 400, "unknown field"},
		{"POST", sessions, `{"workspace": 1}`, 400, "workspace"},
		{"POST", sessions, `{"workspace": "a", "workspace": "b"}`, 400, "not sound JSON"},
		{"POST", sessions, `{} {}`, 400, "not sound JSON"},
		{"POST", sessions, `null`, 400, "JSON object"},
		{"POST", sessions, strings.Repeat("[", 50_000), 400, "not sound JSON"},
		{"POST", n.path + "/messages", `{"text": " "}`, 400, "empty"},
		{"POST", n.path + "/approvals/0", `{}`, 400, "allow"},
		{"POST", n.path + "/approvals/0", `{"allow": true}`, 404, "no call"},
		{"POST", n.path + "/tools/read_file", `[`, 200, `"outcome":"invalid"`},
		{"POST", n.path + "/tools/nothing", `{}`, 200, `"outcome":"unknown"`},
		{"POST", n.path + "/tools/list_files", ``, 200, `"outcome":"ok"`},
		{"POST", n.path + "/tools/list_files", "\uFEFF{\r\n}\r\n", 200, `"outcome":"ok"`},
		{"GET", sessions + "?limit=0", ``, 400, "from 1 to 1000"},
		{"GET", sessions + "?cursor=1-x", ``, 400, "not a cursor"},
		{"GET", acme.path + "/calls?cursor=../x.0", ``, 400, "not a cursor"},
		{"GET", n.path + "/stream?after=-1", ``, 400, "after"},
		{"GET", tenants + "/ACME", ``, 404, "no tenant"},
		{"GET", tenants + "/acme'%20OR%20''='", ``, 404, "no tenant"},
		{"GET", tenants + "/%00%1b", ``, 404, "no tenant"},
		{"GET", sessions + "/" + n.id[:19], ``, 404, "no session"},
		{"GET", sessions + "/..%2F..%2Facme", ``, 404, "no such route"},
		{"GET", "/v1/nothing", ``, 404, "no such route"},
		{"PUT", tenants, ``, 405, "POST or GET"},
	} {
		s.admin.do(c.method, c.path, c.body).has(c.status, c.says).lacks("hunter2")
	}
	acme.get("").has(200, `"max_runs":4`)

	for path, limit := range map[string]int{tenants: 64 << 10, sessions: 64 << 10, n.path + "/messages": 8 << 20,
		n.path + "/tools/search": 8 << 20, n.path + "/mcp": 16 << 20} {
		body := strings.Repeat(" ", limit+1)
		s.admin.do("POST", path, body).has(413, "limit")
		s.admin.upload("POST", path, io.MultiReader(strings.NewReader(body))).has(413, "limit") // of no stated length
	}
	s.holds(1)
}

func TestANewKeyEndsTheOld(t *testing.T) {
	s := start(t)
	acme := s.tenant("acme", "")
	n := acme.open()
	events, notifications := n.stream(""), session{client: n.with(n.token)}.follow("/mcp", "")

	token := n.post("/token", "").has(201).text("mcp_token")
	n.with(n.token).get("/tools").has(401)
	notifications.ends()
	key := acme.post("/keys", "").has(201).text("api_key")
	acme.get("").has(401)
	events.ends()
	n.with(key).get("").has(200).lacks(token)
	n.with(token).get("/tools").has(200)

	stored := answer{t: t, request: "the database"}
	must(t, s.database().QueryRow(t.Context(), `SELECT sessions.id || token_hash || key_hash FROM sessions, tenants`).Scan(&stored.body))
	for _, file := range s.files("basisd.db*") {
		stored.body += testkit.Read(file)
	}
	stored.has(0, n.id).lacks(key, token, adminToken)
}
