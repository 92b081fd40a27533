package console_test

import (
	"context"
	"fmt"
	"html"
	"strings"
	"testing"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

const asking = `
-- .basis/tools.yaml --
schema: 1
tools: {note: {description: Note., input_schema: {type: object}, command: ["true"]}}
-- .basis/hooks.yaml --
schema: 1
hooks: [{name: careful, tools: [note], when: 'true', decision: ask, reason: Look first.}]
`

func TestAnApprovalShowsTheExactInput(t *testing.T) {
	b := start(t, asking, dev)
	cases := [][2]string{ // as sent, and as shown
		{`"a\nb\tc"`, "a\nb\tc"},
		{`"a\r\nb"`, `"a\r\nb"`},
		{`"a\\r\nb"`, "a\\r\nb"},
		{`"a\u001b\nb"`, `"a\u001b\nb"`},
		{`"\na\nb"`, `"\na\nb"`},
		{`"12\n"`, `"12\n"`},
		{`"a\n\ufffdb"`, `"a\n\ufffdb"`},
		{"\"é\u200b\U000e0041\ufe0f\u3164\u00a0\\nb\"", `"é\u200b\U000e0041\ufe0f\u3164\u00a0\nb"`},
	}
	input := `{"x\u200b": 1`
	for i, c := range cases {
		input += fmt.Sprintf(`, "m%d": %s`, i, c[0])
	}
	b.post("/tools?tool=note", "input", input+"}").is(200)
	page := b.await("/approvals", "Look first.").is(200, `"x\u200b" 1`)
	for i, c := range cases {
		if got := html.UnescapeString(page.find(fmt.Sprintf(`(?s)<dt>m%d</dt><dd><pre>(.*?)</pre>`, i))); got != c[1] {
			t.Errorf("%s is shown as %q", c[0], got)
		}
	}
}

func TestALargeInputIsAllowedOnlyOnItsOwnPage(t *testing.T) {
	b := start(t, asking, dev)
	b.post("/tools?tool=note", "input", `{"text": "`+strings.Repeat("x", 100<<10)+`the end"}`).is(200)
	list := b.await("/approvals", "Its input is 100.0 KiB")
	list.is(200, "Deny").lacks("xxx", `value="allow"`)
	b.get("/tools?tool=note").is(200, "Read it all").lacks(`value="allow"`)
	own := list.find(`href="(/approvals/\w+)"`)
	b.get(own).is(200, "xthe end", "Allow").lacks("live.js")
	b.post(own, "answer", "allow", "alone", "").is(200, `"go":"/approvals"`)
	b.get(own).is(404)
}

func TestCardsAndATenantsTrialsAreCapped(t *testing.T) {
	b := start(t, asking)
	acme, rival := b.tenant("acme"), b.tenant("rival")
	for range 4 {
		id := acme.session()
		for range 8 {
			acme.post("/tools?tool=note&session=" + id).is(200)
		}
	}
	acme.post("/tools?tool=note&session="+acme.session()).is(429, "limit of 32")
	rival.post("/tools?tool=note&session=" + rival.session()).is(200)
	if n := strings.Count(acme.await("/approvals", "And 12 more").body, "<article"); n != 20 {
		t.Errorf("there are %d cards", n)
	}
}

func TestTheChatClipsALongInput(t *testing.T) {
	b := start(t, asking, dev, func(c *setup) {
		c.Provider = &hosttest.Model{Script: func(context.Context, model.Request) (model.Reply, error) {
			return hosttest.Calls(`note {"text": "` + strings.Repeat("x", 200<<10) + `"}`), nil
		}}
	})
	chat := "/sessions/" + b.session()
	b.post(chat+"/messages", "text", "hello").is(200)
	for next := b.stream(chat); ; {
		e := next()
		if e.name == "" || len(e.html) > 80<<10 {
			t.Fatalf("a %q event of %d bytes", e.name, len(e.html))
		}
		if strings.Contains(e.html, "more is in the transcript") {
			return
		}
	}
}

func TestTheDrainWaitsForTrialsAndRefusesMore(t *testing.T) {
	b := start(t, asking, dev)
	b.post("/tools?tool=note").is(200)
	approval := b.await("/approvals", "Look first.").find(`action="(/approvals/\w+)"`)
	go b.service.Drain(t.Context())
	b.await("/readyz", "shutting down")
	b.post("/tools?tool=note").is(503, "shutting down")
	if b.service.Drained().Err() != nil {
		t.Error("the drain did not wait")
	}
	b.post(approval, "answer", "allow").is(200)
	<-b.service.Drained().Done()
	b.get("/calls?outcome=ok").is(200, "note")
}

func TestAVisitorHasItsOwnCallsApprovalsAndTrials(t *testing.T) {
	one := start(t, "-- ../config/hooks.yaml --\nschema: 1\n"+
		"hooks: [{name: careful, tools: [search], when: 'true', decision: ask, reason: Look first.}]", playground)
	other := *one
	enter := func(b *browser) string {
		b.post("/visit").is(200)
		return b.post("/sessions", "demo", "demo:notes-api").is(200).find(`"go":"/sessions/(\w+)"`)
	}
	others, id := enter(&other), enter(one)
	one.post("/tools?tool=read_file&session="+id, "text:path", "ones-secret").is(200)
	call := one.await("/calls?outcome=error", "ones-secret").find(`id="row-(\w+)"`)
	one.await("/tools?tool=read_file&session="+id, "This tool's calls")
	for range 4 {
		one.post("/tools?tool=search&session="+id, "text:pattern", "ones-secret").is(200)
	}
	one.post("/tools?tool=search&session="+id, "text:pattern", "x").is(429, "limit of 4")
	approval := one.await("/approvals", "ones-secret").find(`action="(/approvals/\w+)"`)

	for _, page := range []string{"/calls", "/calls?session=" + id, "/calls?call=" + call} {
		other.get(page).is(200, "0 calls").lacks("ones-secret")
	}
	other.post("/tools?tool=search&session="+others, "text:pattern", "the-others").is(200)
	other.await("/approvals", "the-others").lacks("ones-secret")
	other.await("/calls", "the-others").lacks("ones-secret")
	other.get(approval).is(404)
	other.post(approval, "answer", "allow").is(404)
}
