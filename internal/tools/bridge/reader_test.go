package bridge_test

import (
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
	if call, err := hub.ReadCall(t.Context(), "basisd://c/c://own"); err == nil {
		t.Errorf("got %s", call)
	}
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
