package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

const doubtful = `
-- .basis/tools.yaml --
schema: 1
tools:
  ship: {description: d, input_schema: {required: [to]}, command: [sh, -c, 'echo "$0" | tee -a shipped', "{{input.to}}"]}
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: doubt, when: "true", decision: ask, reason: "Is it ready?"}
  - {name: pin, command: [sh, -c, 'echo >> asked; echo "$0"', '{"decision": "modify", "input": {"to": "staging"}}']}
`

const yes = `{"action":"accept","content":{"allow":true}}`

// question makes a call, and returns what the user is shown and the id or ticket to answer with.
func (c *client) question() (shown, ticket string) {
	c.call(1, "ship", `{"to":"production"}`)
	message := c.next()
	var m struct {
		ID     json.RawMessage
		Result struct{ RequestState string }
	}
	must(c.t, json.Unmarshal([]byte(message), &m))
	if c.modern {
		return message, m.Result.RequestState
	}
	return message, string(m.ID)
}

func (c *client) answer(ticket, input, answer string) {
	switch line := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, ticket, answer); {
	case c.modern:
		c.send(fmt.Sprintf(
			`{"id":2,"method":"tools/call","params":{"name":"ship","arguments":%s,"requestState":%q,"inputResponses":{"approval":%s}}}`,
			input, ticket, answer))
	case c.http:
		c.post(line, "", "")
	default:
		c.writeLine(line)
	}
}

func TestAQuestionGoesToTheUser(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w wire) {
		w.forms = true
		for answer, shipped := range map[string]string{
			yes: "staging\n",
			`{"action":"accept","content":{"allow":false}}`: "",
			`{"action":"accept","content":{}}`:              "",
			`{"action":"decline","content":{"allow":true}}`: "",
			`{"action":"cancel"}`:                           "",
		} {
			site := newSite(t)
			ws := site.open(doubtful)
			c := w.connect(t, ws)
			shown, ticket := c.question()
			testkit.Contains(t, shown, "elicitation/create", "Is it ready?", `{\"to\":\"staging\"}`, `\"staging\"]`)
			c.answer(ticket, `{"to": "production"}`, answer)
			result, refused := c.next(), shipped == "" && !strings.Contains(answer, "cancel")
			if got := testkit.Read(ws.Root(), "shipped"); got != shipped ||
				strings.Contains(result, "approval was refused") != refused {
				t.Errorf("%s: shipped %q, and the result is %s", answer, got, result)
			}
			if asked := testkit.Read(ws.Root(), "asked"); asked != "\n" {
				t.Errorf("%s: the hook was asked %d times", answer, len(asked))
			}
			testkit.Contains(t, site.lastLogged(), `"by":"approver"`)
			if logged := site.lastLogged(); strings.Contains(logged, `"approval":{"answer":"no","by":"person"}`) != refused ||
				strings.Contains(logged, `"approval":{"answer":"yes","by":"person"}`) != (shipped != "") {
				t.Errorf("%s is logged as %s", answer, logged)
			}
		}
	})
}

func TestAClientWithNoFormsIsDenied(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w wire) {
		c := w.connect(t, newSite(t).open(doubtful))
		c.call(1, "ship", `{"to":"production"}`)
		testkit.Contains(t, c.next(), `"isError":true`, "nobody to ask")
	})
}

func TestAnApprovalIsGoodForOneCallOnly(t *testing.T) {
	w := modernStdio
	w.forms = true
	ws := newSite(t).open(doubtful)
	c := w.connect(t, ws)
	const asked, refusal = `{"to":"production"}`, "no call like this one is waiting"

	c.answer("made up", asked, yes)
	testkit.Contains(t, c.next(), refusal)

	_, ticket := c.question()
	c.answer(ticket, `{"to":"elsewhere"}`, yes)
	testkit.Contains(t, c.next(), refusal)
	c.answer(ticket, asked, yes)
	testkit.Contains(t, c.next(), refusal)

	_, ticket = c.question()
	c.answer(ticket, asked, yes)
	testkit.Contains(t, c.next(), "staging")
	c.answer(ticket, asked, yes)
	testkit.Contains(t, c.next(), refusal)
	if got := testkit.Read(ws.Root(), "shipped"); got != "staging\n" {
		t.Errorf("shipped %q", got)
	}
}
