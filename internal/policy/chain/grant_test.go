package chain_test

import (
	"fmt"
	"testing"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

func TestGrants(t *testing.T) {
	const grant, rewrite = `name: g, decision: grant, when: `, `name: rewrite, command: [./rewrite]`
	for name, c := range map[string]struct {
		hooks    []string
		decision hooks.Decision
		by       string
	}{
		"alone":                 {[]string{grant + `"true"`}, hooks.Allow, "g"},
		"not holding":           {[]string{grant + `"false"`}, hooks.Allow, ""},
		"before a denial":       {[]string{grant + `"true"`, `name: d, when: "true"`}, hooks.Deny, ""},
		"after a question":      {[]string{`name: a, when: "true", decision: ask`, grant + `"true"`}, hooks.Ask, ""},
		"of the original input": {[]string{grant + `input.path == "ok.txt"`, rewrite}, hooks.Allow, ""},
		"of the final input":    {[]string{grant + `input.path == "locked.txt"`, rewrite}, hooks.Allow, "g"},
		"monitored":             {[]string{grant + `"true", mode: monitor`}, hooks.Allow, ""},
		"beside a broken guard": {[]string{grant + `"true"`, `name: b, when: input.missing == 1, on_failure: allow`}, hooks.Allow, ""},
		"failing":               {[]string{grant + `input.missing == 1`}, hooks.Allow, ""},
	} {
		w, err := hosttest.New(t, recorder+cast+hooksFile(c.hooks...)).Builder.Open(t.Context())
		testkit.Must(t, err)
		v, err := w.Decide(t.Context(), host.Request{Tool: "t", Input: []byte(`{"path":"ok.txt"}`)})
		if testkit.Must(t, err, w.Close()); v.Decision != c.decision || v.GrantedBy != c.by {
			t.Errorf("%s: got %s, granted by %q", name, v.Decision, v.GrantedBy)
		}
	}
}

func TestAProgramCannotGrant(t *testing.T) {
	b := hosttest.Open(t, recorder+script("g", `echo '{"decision":"grant"}'`)+hooksFile(`name: g, command: [./g]`))
	b.Want(host.Denied, "t", "", "it must be allow, deny, modify or ask")
}

func TestMistakesInAGrant(t *testing.T) {
	for fields, want := range map[string]string{
		`pack: git, decision: grant`:                                   "decision",
		`pack: read-only, decision: deny`:                              "decision",
		`name: g, when: "true", decision: grant, event: post_tool_use`: "decision",
		`name: g, when: "true", decision: grant, on_failure: deny`:     "does not go with a grant",
		`name: g, when: "true", decision: grant, set: [a]`:             "does not go with a grant",
	} {
		_, err := hosttest.New(t, hooksFile(fields)).Builder.Open(t.Context())
		testkit.Contains(t, fmt.Sprint(err), "hooks.yaml:3", want)
	}
}
