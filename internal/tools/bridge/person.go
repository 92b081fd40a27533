package bridge

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// Person is whoever is behind a call, and can answer a server's questions about it.
type Person struct {
	ID          any   // comparable, and the same for all the calls of one person; if nil, the Person is its own
	Forms, URLs bool  // which kinds of question they can be shown
	Absent      error // why they can be shown none, if there is more to say than that

	// Ask takes the params of an elicitation/create, and gives its result. It must return when ctx ends.
	Ask func(ctx context.Context, params json.RawMessage) (json.RawMessage, error)
	// OnVisited is told that the business at a URL, which they agreed to open, is done. It may be nil.
	OnVisited func(elicitationID string)
}

type personKey struct{}

// WithPerson puts a person behind the calls that are made with the context.
func WithPerson(ctx context.Context, p *Person) context.Context {
	return context.WithValue(ctx, personKey{}, p)
}

// Masking has the message of each question about a call masked. masker is called only if there is a question.
func Masking(ctx context.Context, masker func() func(string) string) context.Context {
	p := personOf(ctx)
	if p.Ask == nil {
		return ctx
	}
	masked := *p
	masked.ID = cmp.Or(p.ID, any(p))
	masked.Ask = func(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
		q, _ := rawjson.Members(params) // as put has written it
		q["message"] = rawjson.Must(masker()(q.Text("message")))
		return p.Ask(ctx, rawjson.Must(q))
	}
	return WithPerson(ctx, &masked)
}

// nobody is behind a call that has no person, and cannot be asked anything.
var nobody = &Person{}

func personOf(ctx context.Context) *Person {
	if p, ok := ctx.Value(personKey{}).(*Person); ok {
		return p
	}
	return nobody
}

func (p *Person) is(other *Person) bool { return p == other || p.ID != nil && p.ID == other.ID }

// capabilities is what a server is told of a person, who may be nil.
func (conn *connection) capabilities(p *Person) map[string]any {
	modes := map[string]any{}
	for mode, shown := range map[string]bool{"form": p != nil && p.Forms, "url": p != nil && p.URLs} {
		if shown {
			modes[mode] = struct{}{}
		}
	}
	if len(modes) == 0 || conn.server.choice.NoQuestions {
		return map[string]any{}
	}
	return map[string]any{"elicitation": modes}
}

// errUnanswered starts the reason why a server's question got no answer.
var errUnanswered = errors.New("its question got no answer")

// put shows a person a server's question. The client knows only basisd, so the question itself has to say who asks.
func (conn *connection) put(ctx context.Context, p *Person, params json.RawMessage) (json.RawMessage, error) {
	q, err := rawjson.Members(params)
	message, address := q.Text("message"), q.Text("url")
	cannot := func(why any) error {
		return fmt.Errorf("%w: %v. It asked: %s", errUnanswered, why, strings.TrimSpace(fmt.Sprintf("%.500s %.2000s", message, address)))
	}
	switch mode := cmp.Or(q.Text("mode"), "form"); {
	case err != nil || mode != "form" && mode != "url":
		return nil, fmt.Errorf("%w: it is malformed", errUnanswered)
	case conn.server.choice.NoQuestions:
		return nil, cannot(`its entry has "elicitation": false`)
	case p.Absent != nil:
		return nil, cannot(p.Absent)
	case mode == "form" && !p.Forms:
		return nil, cannot("this caller cannot show a form to a person")
	case mode == "url" && !p.URLs:
		return nil, cannot("this caller cannot have a person open a page")
	case mode == "url": // the newest revision has no id, and the one before needs it
		q["elicitationId"] = rawjson.Must(conn.expectVisit(cmp.Or(q.Text("elicitationId"), rand.Text()), p))
	}
	q["message"] = rawjson.Must(fmt.Sprintf("The MCP %s asks: %s", conn.server.Program(), message))
	answer, err := p.Ask(ctx, rawjson.Must(q.Without("_meta", "task")))
	if err == nil && !rawjson.IsObject(answer) {
		err = errors.New("the answer is malformed")
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnanswered, err)
	}
	return answer, nil
}

// askToVisit shows the pages that a server wants opened before it takes a call, and says what the caller should do.
func (conn *connection) askToVisit(ctx context.Context, r refusal) string {
	var data struct {
		Elicitations []json.RawMessage `json:"elicitations"`
	}
	if decode(rawjson.Must(r.Data), &data) != nil || len(data.Elicitations) == 0 {
		return "it does not say which page to open"
	}
	for _, params := range data.Elicitations {
		answer, err := conn.put(ctx, personOf(ctx), params)
		if err != nil {
			return err.Error()
		}
		if members, _ := rawjson.Members(answer); members.Text("action") != "accept" {
			return "the user did not agree to open its page"
		}
	}
	return "the user has agreed to open its page; call again when they have finished there"
}
