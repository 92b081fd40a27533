package bridge_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/roster"
)

func library(name, more string) string {
	return fmt.Sprintf(`%q: {%s, "env": {"LIBRARY": %[1]q}%[3]s}`, name, stdio, more)
}

func uri(text string) string { return string(rawjson.Must(map[string]string{"uri": text})) }

func TestAnotherSpellingOfAURIIsRefused(t *testing.T) {
	b := hosttest.Open(t, servers(library("s", ""))+"-- s.resources --\n"+`[{"uri": "Notes://a/./b", "name": "odd"}]`)
	for _, plain := range []string{"s://Own/A", "s://a/.hidden/b..c", "s://a/x%20y%2Fz%7E%C3%A9", "urn:a:B", "s://a?next=/b"} {
		b.Want(host.OK, "mcp__s__resources.read", uri(plain))
	}
	for _, odd := range []string{
		"S://own", "s://a/./b", "s://a/x/../b", "s://a/%2e%2E/b", `s://a\..\b`, "s://a/%73ecret",
		"s://a/b\n", " s://a", "s://a/..", "Notes://a/./b",
	} {
		b.Want(host.Invalid, "mcp__s__resources.read", uri(odd), "plain form")
	}
	b.Want(host.OK, "mcp__s__resources.list", "", "Notes://a/./b", "shared://docs/{page}")
	b.Want(host.OK, "mcp__s__resources.read", uri("Notes://a/./b"))
	b.Want(host.Invalid, "mcp__s__resources.read", uri("Notes://a/./b/../c"))
}

func TestRulesSeeTheFileOrTheHostThatAURINames(t *testing.T) {
	b := hosttest.Open(t, servers(library("s", ""))+`-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: files, when: 'reads.exists(p, p.within("my exports"))'}
  - {name: web, when: '"wiki.example" in hosts'}
`)
	root := "file://" + b.Root()
	b.Want(host.OK, "mcp__s__resources.read", uri(root+"/notes.txt"))
	b.Want(host.Denied, "mcp__s__resources.read", uri(root+`/my%20exports\a.csv`))
	for _, start := range []string{"file://LOCALHOST" + b.Root(), "file://127.0.0.1" + b.Root(), "file:" + b.Root()[1:], "file:."} {
		b.Want(host.Denied, "mcp__s__resources.read", uri(strings.TrimSuffix(start+"/", "./")+"my%20exports/a.csv"))
	}
	for _, denied := range []string{root + "/my%20exports/a.csv", "basisd://s/" + root + "/my exports/a.csv#top", "https://wiki.example"} {
		b.Want(host.Denied, "mcp__s__resources.read", uri(denied))
	}
}

func TestAPostHookReadsAResultsMeta(t *testing.T) {
	b := hosttest.Open(t, servers(good)+`-- .basis/hooks.yaml --
schema: 1
hooks: [{name: after, event: post_tool_use, when: 'output.contains("classified")'}]
`)
	b.Want(host.OK, "mcp__s__reply", `{"content":[],"_meta":{"k":"open"}}`)
	b.Want(host.Failed, "mcp__s__reply", `{"content":[],"_meta":{"k":"classified"}}`, "withheld")
}

func TestWhatIsHiddenHasNoPartInTheLists(t *testing.T) {
	b := hosttest.New(t, servers(library("a", ""), library("b", `, "excludeTools": ["resources.read"]`), library("c", "")))
	b.Builder = b.Builder.WithToolRoster(roster.Hide("mcp__c__*"))
	hub := bridge.HubOf(b.Open().Workspace)
	everything := func(string) bool { return true }
	listed := string(rawjson.Must(slices.Concat(hub.Resources(t.Context()), hub.Prompts(t.Context())))) + hub.Instructions(everything)
	testkit.Contains(t, listed, `"shared://docs/a"`, "a://own", "mcp__b__greet", "Ask b first")
	for _, hidden := range []string{"b://own", "c://own", "mcp__c__", "basisd://"} {
		if strings.Contains(listed, hidden) {
			t.Errorf("%s is in %s", hidden, listed)
		}
	}
	call, err := hub.ReadCall(t.Context(), "basisd://c/c://own")
	testkit.Must(t, err)
	b.Want(host.Unknown, call.Tool, string(call.Input))
	b.Want(host.Unknown, "mcp__b__resources.list", "")
}

func TestABrokenListCostsOnlyItsOwnItems(t *testing.T) {
	b := hosttest.Open(t, servers(library("a", ""), library("b", ""))+"-- b.resources --\n7")
	testkit.Contains(t, string(rawjson.Must(bridge.HubOf(b.Workspace).Resources(t.Context()))), "a://own")
	testkit.Contains(t, b.Logged(), `server "b": some of its resources are left out: its list of resources is malformed`)
}

func TestAServerThatIsTooBusyToListIsLeftRunning(t *testing.T) {
	t.Parallel()
	b := hosttest.Open(t, servers(library("s", "")))
	pid, err := strconv.Atoi(b.Want(host.OK, "mcp__s__pid", ""))
	testkit.Must(t, err)
	testkit.Must(t, syscall.Kill(pid, syscall.SIGSTOP))
	hub := bridge.HubOf(b.Workspace)
	if listed := len(hub.Resources(t.Context())) + len(hub.Prompts(t.Context())); listed > 0 { // the second outlasts a ping
		t.Errorf("got %d items", listed)
	}
	testkit.Must(t, syscall.Kill(pid, syscall.SIGCONT))
	b.Want(host.OK, "mcp__s__pid", "", strconv.Itoa(pid))
	testkit.Contains(t, b.Logged(), "did not answer in time")
}

func TestIncludeToolsLeavesOutResourcesAndPromptsToo(t *testing.T) {
	b := hosttest.Open(t, servers(library("a", `, "includeTools": ["pid"]`), library("b", `, "includeTools": ["resources.read"]`)))
	b.Want(host.Unknown, "mcp__a__resources.read", uri("a://own"))
	b.Want(host.OK, "mcp__b__resources.list", "", "b://own")
	b.Want(host.Unknown, "mcp__b__prompts.get", `{"name":"greet.v2"}`)
}

func TestNoURIIsTakenForGrantedWhileAServerHasNotStarted(t *testing.T) {
	b := hosttest.Open(t, servers(library("a", ""), `"down": {"command": "false"}`))
	hub := bridge.HubOf(b.Workspace)
	testkit.Contains(t, string(rawjson.Must(hub.Resources(t.Context()))), "basisd://a/shared://docs/a")
	if call, err := hub.ReadCall(t.Context(), "down://own"); err == nil {
		t.Errorf("it goes to %s", call.Tool)
	}
	call, err := hub.ReadCall(t.Context(), "basisd://down/down://own")
	testkit.Must(t, err)
	b.Want(host.Unknown, call.Tool, string(call.Input), `server "down" is not running`)
}

func TestSubscriptionsAreBounded(t *testing.T) {
	hub := bridge.HubOf(hosttest.Open(t, servers(library("s", ""))).Workspace)
	subscribe := func(uri string) error { _, err := hub.Subscribe(t.Context(), uri, func(string) {}); return err }
	testkit.Contains(t, fmt.Sprint(subscribe("s://"+strings.Repeat("x", 3000))), "limit")
	for range bridge.MaxSubscriptions {
		testkit.Must(t, subscribe("s://own"))
	}
	testkit.Contains(t, fmt.Sprint(subscribe("s://own")), "limit")
}

func TestMaskingKeepsABlobAndCoversAQuestion(t *testing.T) {
	b := hosttest.Open(t, servers(library("s", ""), library("mute", `, "elicitation": false`))+`-- .basis/hooks.yaml --
schema: 1
hooks: [{name: mask, redact: true, patterns: ['tok_\w+']}]
`)
	blob := func(text string) string {
		return `{"resource":{"blob":` + string(rawjson.Must([]byte(text))) + `,"mimeType":"text/plain","uri":"s://b"},"type":"resource"}`
	}
	var asked string
	ctx := host.WithElicitor(t.Context(), func(_ context.Context, params json.RawMessage) (json.RawMessage, error) {
		asked += string(params)
		return json.RawMessage(`{"action":"decline"}`), nil
	})
	call := func(name, input string) string {
		result, err := b.Call(ctx, host.Request{Tool: name, Input: []byte(input)})
		testkit.Must(t, err)
		return string(rawjson.Must(result))
	}
	testkit.Contains(t, call("mcp__s__reply", `{"content":[`+blob("x tok_1a2b3c")+`]}`), blob("x [redacted:pattern]"))
	testkit.Contains(t, call("mcp__mute__ask", `{"message":"Muted?"}`), "elicitation")
	call("mcp__s__ask", `{"message":"Use tok_1a2b3c?"}`)
	if !strings.Contains(asked, "Use [redacted:pattern]?") || strings.Contains(asked, "Muted") {
		t.Errorf("the person was asked %s", asked)
	}
	b.Want(host.OK, "mcp__s__resources.read", uri("s://own"), "s://own\n[resource: , 2 bytes]")
}
