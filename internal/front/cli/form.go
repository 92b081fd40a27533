package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/tools/bridge"
)

// withPerson has the MCP servers' questions put to whoever is at the terminal.
// With nobody there it claims nobody, so that a server which can do without an answer does.
func (a *app) withPerson(ctx context.Context) context.Context {
	_, release, err := openKeyboard()
	if err != nil {
		return bridge.WithPerson(ctx, &bridge.Person{Absent: err})
	}
	release()
	return host.WithElicitor(ctx, a.elicit)
}

func (a *app) elicit(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	a.screen.Lock()
	defer a.screen.Unlock()
	keyboard, release, err := openKeyboard()
	if err != nil {
		return nil, err
	}
	defer release()
	if discardTyped(keyboard); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return dialogue{a.stderr, func(prompt string) (string, error) { return a.readLine(ctx, keyboard, prompt) }}.put(params)
}

// dialogue puts one question of a server's to a person, a line at a time.
type dialogue struct {
	out  io.Writer
	read func(prompt string) (string, error)
}

// elicited is the result of an elicitation/create.
type elicited struct {
	Action  string         `json:"action"`
	Content rawjson.Object `json:"content,omitzero"`
}

var declined = elicited{Action: "decline"}

func (d dialogue) put(params json.RawMessage) (_ json.RawMessage, err error) {
	var result elicited
	if q, _ := rawjson.Members(params); q.Text("mode") == "url" {
		result, err = d.showPage(q.Text("message"), q.Text("url"))
	} else {
		result, err = d.showForm(q.Text("message"), q["requestedSchema"])
	}
	if errors.Is(err, io.EOF) {
		result, err = elicited{Action: "cancel"}, nil
	}
	return rawjson.Must(result), err
}

// showMessage marks each further line as the server's, so that none can pass for one of ours.
func (d dialogue) showMessage(message string) {
	text := plain.Text(strings.TrimSpace(fmt.Sprintf("%.8000s", message)))
	fmt.Fprintf(d.out, "\n%s\n", strings.ReplaceAll(text, "\n", "\n  | "))
}

func (d dialogue) showPage(message, address string) (elicited, error) {
	page, err := url.Parse(address)
	if err != nil || page.Scheme != "https" && page.Scheme != "http" || page.Hostname() == "" {
		return elicited{}, fmt.Errorf("%.200q is not the address of a web page", address)
	}
	d.showMessage(message)
	// The site stands alone and in ASCII, since an address can be made to look like another's.
	fmt.Fprintf(d.out, "  page: %s\n  site: %+q\n", plain.Line(address), page.Hostname())
	if word, err := d.read("Will you open it in your browser? No declines, and Ctrl-D cancels. [y/N] "); !isYes(word) {
		return declined, err
	}
	return elicited{Action: "accept"}, nil
}

func (d dialogue) showForm(message string, schema json.RawMessage) (elicited, error) {
	fields, err := fieldsOf(schema)
	if err != nil {
		return elicited{}, err
	}
	d.showMessage(message)
	opening := "Answer it?"
	if len(fields) == 0 {
		opening = "Agree?"
	}
	if word, err := d.read(opening + " No declines, and Ctrl-D cancels at any point. [y/N] "); !isYes(word) {
		return declined, err
	}
	for again := len(fields) > 0; again; {
		for _, f := range fields {
			if err := d.fill(f); err != nil {
				return elicited{}, err
			}
		}
		choice, err := d.review(fields)
		if choice == "n" || err != nil {
			return declined, err
		}
		again = choice == "e"
	}
	content := rawjson.Object{}
	for _, f := range fields {
		if f.value != nil {
			content[f.name] = f.value
		}
	}
	return elicited{"accept", content}, nil
}

// fill asks for a field until it has a value that the schema allows, or may go without.
func (d dialogue) fill(f *field) error {
	fmt.Fprintf(d.out, "\n%s\n", f.heading())
	for i, o := range f.options {
		fmt.Fprintf(d.out, "  %d. %s\n", i+1, o.label)
	}
	for {
		typed, err := d.read(f.prompt())
		if err != nil {
			return err
		}
		if err = f.set(typed); err == nil {
			return nil
		}
		fmt.Fprintf(d.out, "  %s\n", plain.Cut(err.Error(), 300))
	}
}

// review returns y, e or n. It has no default, so that one Enter too many neither sends a form nor loses it.
func (d dialogue) review(fields []*field) (string, error) {
	fmt.Fprintln(d.out)
	for _, f := range fields {
		if f.value != nil {
			fmt.Fprintf(d.out, "  %s: %s\n", f.label, f.show(f.value))
		}
	}
	for {
		word, err := d.read("Send this? [y]es, [e]dit, or [n]o to decline: ")
		if err != nil {
			return "", err
		}
		switch word = strings.ToLower(word); word {
		case "y", "yes", "e", "edit", "n", "no":
			return word[:1], nil
		}
	}
}
