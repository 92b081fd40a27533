package console

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
)

func TestATimelineSaysWhatHappened(t *testing.T) {
	const hostile = "<img src=x>\u202e"
	const spelt = `<img src=x>\u202e`
	call := func(decision, outcome string, change func(*audit.Call)) audit.Call {
		c := audit.Call{Tool: "greet", Input: []byte("{}"), Decision: decision, Ending: audit.Ending{Outcome: outcome}}
		if change != nil {
			change(&c)
		}
		return c
	}
	answered := func(decision, outcome, answer, by, user string) audit.Call {
		return call(decision, outcome, func(c *audit.Call) { c.Approval = &audit.Approval{Answer: answer, By: by, User: user} })
	}
	for _, c := range []struct {
		call       audit.Call
		has, lacks string
	}{
		{call("allow", "running", nil), "greet is running policy", "in all"},
		{call("ask", "running", nil), "It is waiting for approval", "No hook objected"},
		{call("ask", "delegated", nil), "Left to the agent to ask its user", " ran "},
		{call("allow", "error", func(c *audit.Call) { c.NotStarted = true }), "It did not run", " ran "},
		{call("ask", "delegated", func(c *audit.Call) { c.Ran = "error" }), "The agent ran it error", "Left to"},
		{answered("allow", "ok", audit.Yes, audit.ByPerson, hostile), spelt + " said yes greet ran ok", "A person"},
		{answered("deny", "denied", audit.No, audit.ByPerson, ""), "A person said no It did not run", " ran "},
		{answered("allow", "ok", audit.Yes, audit.ByFlag, "ada"), "A command-line flag said yes, for ada", "A person"},
		{answered("allow", "ok", audit.Yes, audit.ByMemory, ""), "A remembered answer said yes", "A person"},
		{answered("ask", "delegated", audit.No, audit.ByAgent, ""), "The agent's own prompt said no It did not run", "Left to"},
		{answered("allow", "ok", hostile, hostile, hostile), spelt + " said " + spelt, "A person"},
		{call("allow", "ok", func(c *audit.Call) { c.Tenant, c.Session = "acme", "s1" }), "session s1", "shipped"},
		{call("allow", "ok", func(c *audit.Call) {
			c.Tenant, c.Session, c.User, c.Host, c.Machine = "acme", "s1", hostile, hostile, hostile
		}), "As " + spelt + " on " + spelt + " · shipped from " + spelt, "/sessions/"},
		{call("allow", "ok", func(c *audit.Call) {
			c.Action = rawjson.Must(hooks.Action{Commands: [][]string{{"rm", hostile}}, Writes: []string{"a"}, Hosts: []string{"b"}})
		}), `Runs rm "` + spelt + `" Writes a Contacts b`, "Removes"},
		{call("allow", "ok", func(c *audit.Call) { c.FinalInput = []byte(`{"n":1}`) }),
			"Defaults were filled in n: 1 No hook objected", "too large"},
	} {
		page, err := execute("calls", "timeline", timelineOf(c.call))
		testkit.Must(t, err)
		text := strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, " "))), " ")
		testkit.Contains(t, text, c.has)
		for _, unwanted := range []string{c.lacks, "<img", "\u202e"} {
			if strings.Contains(page, unwanted) {
				t.Errorf("%q is in: %s", unwanted, page)
			}
		}
	}
}
