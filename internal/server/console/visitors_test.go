package console_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

func TestAModelsErrorIsForTheOperator(t *testing.T) {
	for name, mode := range map[string]func(*setup){"dev": dev, "playground": playground} {
		log, err := os.Create(filepath.Join(t.TempDir(), "log"))
		must(t, err)
		t.Cleanup(func() { _ = log.Close() })
		b := start(t, project, mode, func(c *setup) {
			c.Log = hclog.New(&hclog.LoggerOptions{Output: log})
			c.Provider = &hosttest.Model{Script: func(context.Context, model.Request) (model.Reply, error) {
				return model.Reply{}, &model.Error{Status: 401, Message: "the account swordfish is closed"}
			}}
		})
		b.post("/visit")
		chat := b.post("/sessions", "demo", "demo:notes-api").is(200).find(`"go":"(.*)"`)
		b.post(chat+"/messages", "text", "hello").is(200)
		next, shown := b.stream(chat), ""
		for !strings.Contains(shown, "to go on") {
			e := next()
			if shown += e.html; e.name == "" {
				t.Fatal("the stream ended")
			}
		}
		onPage, inLog := strings.Contains(shown, "swordfish"), strings.Contains(testkit.Read(log.Name()), "swordfish")
		if onPage != (name == "dev") || inLog == onPage {
			t.Errorf("%s: on the page: %t; in the log: %t", name, onPage, inLog)
		}
	}
}

func TestAVisitorIsNotToldToDoWhatOnlyAnOperatorCan(t *testing.T) {
	b := start(t, project, playground)
	b.post("/visit").is(200)
	chat := b.post("/sessions", "demo", "demo:notes-api").is(200).find(`"go":"(.*)"`)
	tenant, err := b.service.Tenant(t.Context(), tenancy.Operator, tenancy.PlaygroundTenant)
	must(t, err)
	tenant.MaxSessions, tenant.TokenBudget = 1, 1
	must(t, tenant.Save(t.Context()))
	b.post("/sessions", "demo", "demo:notes-api").is(429, "playground is full").lacks("delete")
	b.post(chat+"/messages", "text", "hello").is(200)
	b.await(chat, "playground has spent").lacks("<textarea", "operator")
	b.post(chat+"/messages", "text", "hello").is(429, "tools yourself")
}

func TestARefusalIsAPageForABrowserAndJSONForAProgram(t *testing.T) {
	b := start(t, project, playground)
	b.ask("POST", "/visit", "").is(403, "This page cannot be shown", "JavaScript")
	b.ask("GET", "/sesions/1", "", "Accept", "text/html").is(404, "no page at this address")
	b.ask("GET", "/v1/nothing", "", "Accept", "text/html").is(404, `"not_found"`)
	b.get("/sesions").is(404, `"not_found"`)
}

func TestABrowserIsSentToTheCleanPath(t *testing.T) {
	b := start(t, project, playground)
	for path, want := range map[string]string{
		"/sessions/": "/sessions", "/calls//?tool=a%20b": "/calls?tool=a%20b", "//sessions/": "/sessions", "/%5Csessions/": "/%5Csessions",
	} {
		if got := b.ask("GET", path, "", "Accept", "text/html").is(302).header.Get("Location"); got != want {
			t.Errorf("%s leads to %s, want %s", path, got, want)
		}
	}
	b.ask("GET", "/v1/tenants/", "", "Accept", "text/html").is(404, `"not_found"`)
	b.get("/sessions/").is(404, `"not_found"`)
}

func TestAVisitorAtItsLimitCanStillEndItsWork(t *testing.T) {
	b := start(t, "-- ../config/hooks.yaml --\n{schema: 1, hooks: [{name: careful, when: 'true', decision: ask}]}", playground)
	b.post("/visit").is(200)
	id := b.post("/sessions", "demo", "demo:notes-api").is(200).find(`"go":"/sessions/(\w+)"`)
	b.post("/tools?tool=list_files&session=" + id).is(200)
	approval := b.await("/approvals", "careful").find(`action="(/approvals/\w+)"`)
	for open := 0; open < 20; {
		if b.stream("/approvals")().name == "page" {
			open++
		}
	}
	b.get("/approvals").is(429, "limit of 20")
	b.post("/tools/cancel?trial=none&session=" + id).is(404)
	b.post(approval, "answer", "allow").is(200)
	for _, action := range []string{"/cancel", "/token", "/delete"} {
		b.post("/sessions/" + id + action).is(200)
	}
	b.post("/sign-out").is(200)
}
