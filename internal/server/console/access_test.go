package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestSigningIn(t *testing.T) {
	b := start(t, project)
	b.get("/calls?tool=greet").is(200, "Sign in").lacks("playground")
	b.post("/visit").is(404, "not a playground")

	acme := b.tenant("acme")
	if c := acme.cookie; !c.HttpOnly || c.SameSite != http.SameSiteStrictMode || c.Secure {
		t.Errorf("the cookie is %v", c)
	}
	id := acme.session()
	acme.get("/sessions/"+id+"/connect").is(200, "acme").lacks(acme.cookie.Value)
	acme.get("/v1/tenants/acme").is(401)

	token := acme.post("/sessions/" + id + "/token").find(`"value":"(bsm_\w+)"`)
	for key, status := range map[string]int{token: 403, adminToken: 403, "bsk_wrong": 401, "": 401} {
		if b.post("/sign-in", "key", key).is(status); b.cookie != nil {
			t.Fatalf("%q signed in", key)
		}
	}
	b.post("/sign-in?key=" + acme.cookie.Value).is(401)
	b.cookie = &http.Cookie{Name: acme.cookie.Name, Value: token}
	b.get("/approvals").is(403)
	b.post("/tools?tool=greet&session=" + id).is(403)

	acme.post("/sign-in", "key", acme.cookie.Value).is(200, `"reload":true`) // so the link that was opened is shown
	acme.post("/sign-out").is(200)
	acme.post("/sessions").is(401, "signed out")
	if e := acme.stream("/calls")(); e.name != "gone" {
		t.Errorf("a stream with no key gets %+v", e)
	}
}

func TestTheCookieIsSecureBehindTLS(t *testing.T) {
	b := start(t, project, func(c *setup) { c.PublicURL = &url.URL{Scheme: "https", Host: "basisd.example"} }).tenant("acme")
	if !b.cookie.Secure || !strings.HasPrefix(b.cookie.Name, "__Host-") {
		t.Errorf("the cookie is %v", b.cookie)
	}
	testkit.Contains(t, b.get("/sessions/"+b.session()+"/connect").body, "https://basisd.example/v1/tenants/acme/sessions/")
}

func TestATenantSeesOnlyItsOwn(t *testing.T) {
	b := start(t, project+"-- ../config/hooks.yaml --\nschema: 1\nhooks: [{name: operators, when: 'false'}]\n")
	acme, rival := b.tenant("acme"), b.tenant("rival")
	logCalls(t, b, "own_tool", 1)
	id := acme.session()
	acme.post("/tools?tool=greet&session="+id, "text:name", "acmes-secret", "json:times", "1").is(200)
	call := acme.await("/calls", "acmes-secret").find(`id="row-(\w+)"`)
	acme.post("/tools?tool=greet&session="+id, "text:name", "boss").is(200)
	approval := acme.await("/approvals", "Be polite").find(`action="(/approvals/\w+)"`)
	acme.get("/tools?session="+id).is(200, "operators before · global:hooks.yaml:2").lacks(b.service.ConfigDir, b.service.DataDir)

	for _, page := range []string{"/sessions", "/tools", "/approvals", "/calls", "/calls?session=" + id, "/calls?call=" + call} {
		rival.get(page).is(200).lacks("acmes-secret", "Be polite", "greet", "own_tool", "/sessions/"+id)
	}
	for _, tail := range []string{"", "/changes", "/changes.patch", "/connect"} {
		rival.get("/sessions/" + id + tail).is(404)
	}
	for _, tail := range []string{"/messages", "/cancel", "/token", "/delete"} {
		rival.post("/sessions/" + id + tail).is(404)
	}
	rival.get("/tools?session=" + id).is(404)
	rival.post("/tools?tool=greet&session=" + id).is(404)
	rival.post("/tools?tool=greet").is(404) // the home
	rival.post(approval, "answer", "allow").is(404)
	acme.post(approval, "answer", "deny").is(200)
	acme.await("/tools?session="+id, "approval was refused")
}

func TestNoOtherPageChangesAnything(t *testing.T) {
	b := start(t, project, dev)
	for _, headers := range [][]string{
		{}, // a form in a browser that sends no Origin
		{"Origin", b.url},
		{"Origin", "null", "Basisd-Console", "1"},
		{"Origin", "http://127.0.0.1:1", "Basisd-Console", "1"},
	} {
		for _, path := range []string{"/sessions", "/tools?tool=greet", "/sign-in"} {
			b.ask("POST", path, "", headers...).is(403)
		}
	}
	preflight := b.ask("OPTIONS", "/sessions", "", "Origin", "http://127.0.0.1:1").is(403)
	if leave := preflight.header.Get("Access-Control-Allow-Origin"); leave != "" {
		t.Errorf("another origin has leave: %q", leave)
	}
	b.ask("GET", "/tools", "", "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "image").is(403)
	b.ask("GET", "/sessions", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document").is(200, "No sessions yet")
	b.get("/calls").is(200, "No calls yet")

	for _, page := range []string{"/tools", "/sessions/none"} {
		policy := b.get(page).header.Get("Content-Security-Policy")
		if testkit.Contains(t, policy, "default-src 'none'", "frame-ancestors 'none'"); strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %s", page, policy)
		}
	}
}

func TestVisitorsAreApartAndLimited(t *testing.T) {
	one := start(t, project, playground)
	other := *one
	one.get("/").is(200, "Enter the playground")
	one.post("/visit").is(200)
	other.post("/visit").is(200)
	made := one.post("/sessions", "demo", "demo:notes-api").is(200).find(`"go":"(.*)"`)
	one.post("/visit").is(200)
	one.get(made).is(200, "demo:notes-api")
	other.get(made).is(404)
	one.post("/tools", "input", strings.Repeat("x", 65<<10)).is(413, "limit of 64 KiB")

	for range 9 {
		other.post("/sessions", "demo", "demo:none").is(422)
	}
	one.post("/sessions", "demo", "demo:notes-api").is(429, "10 sessions an hour")
	one.ask("POST", "/v1/tenants/playground/sessions", "", "Authorization", "Bearer "+one.cookie.Value).is(429)
	for range 30 {
		one.post(made + "/messages").is(400)
	}
	one.post(made+"/messages", "text", "hi").is(429, "30 messages an hour")
	testkit.Eventually(t, "pages are refused", func() bool { return one.get("/approvals").status == 429 })
}
