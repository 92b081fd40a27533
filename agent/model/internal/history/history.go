// Package history turns a conversation, whatever it holds, into one that the
// providers' APIs accept. The same start gives the same result, as caching needs.
package history

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// Turn is the user's Text, or else a reply's Parts and a result for each of its calls.
type Turn struct {
	Text    string
	Parts   []Part
	Results []Result
}

// Result answers a call. Its Text is never blank.
type Result struct {
	CallID  string
	Text    string
	IsError bool
	Images  []tool.Content
}

// Turns returns a request's messages as they may be sent to a provider.
func Turns(provider string, r model.Request) []Turn {
	var turns []Turn
	ids := callIDs{}
	for i, m := range r.Messages {
		switch m.Role {
		case model.User:
			text := orElse(m.Text, "(empty message)")
			if last := len(turns) - 1; last >= 0 && turns[last].Text != "" {
				turns[last].Text += "\n\n" + text // some chat templates insist that the roles alternate
			} else {
				turns = append(turns, Turn{Text: text})
			}
		case model.Assistant:
			if parts := split(m, provider, r.Model.ID); len(parts) > 0 {
				turns = append(turns, answered(parts, resultsAt(r.Messages[i+1:]), ids))
			}
		}
	}
	fitImages(turns)
	return turns
}

func resultsAt(messages []model.Message) []model.Message {
	if end := slices.IndexFunc(messages, func(m model.Message) bool { return m.Role != model.Tool }); end >= 0 {
		messages = messages[:end]
	}
	return slices.Clone(messages)
}

// answered makes a reply's calls legal, and pairs each with its result.
func answered(parts []Part, results []model.Message, ids callIDs) Turn {
	turn := Turn{Parts: parts}
	for i, part := range parts {
		if part.Kind != Call {
			continue
		}
		result := model.Message{Text: "(no result)", IsError: true}
		if at := slices.IndexFunc(results, func(m model.Message) bool { return m.CallID == part.Call.ID }); at >= 0 {
			result = results[at]
			results = slices.Delete(results, at, at+1)
		}
		id := ids.claim(part.Call.ID, part.Own)
		parts[i].Call = model.Call{ID: id, Name: legalName(part.Call.Name), Arguments: legalArguments(part.Call.Arguments)}
		turn.Results = append(turn.Results, Result{id, orElse(result.Text, "(no text)"), result.IsError, result.Images})
	}
	return turn
}

var (
	portableID  = regexp.MustCompile(`^[\w-]{1,40}$`)
	outsideName = regexp.MustCompile(`[^\w-]`)
)

// callIDs counts the uses of each id.
type callIDs map[string]int

// claim returns an id that no other call has. A provider gets its own back in any form.
func (ids callIDs) claim(id string, own bool) string {
	ids[id]++
	if ids[id] == 1 && (own && id != "" || portableID.MatchString(id)) {
		return id
	}
	sum := sha256.Sum256(fmt.Append(nil, ids[id], " ", id))
	return fmt.Sprintf("call_%x", sum[:12])
}

func legalName(name string) string {
	name = outsideName.ReplaceAllString(name, "_")
	return cmp.Or(name[:min(len(name), tool.MaxNameLength)], "unnamed")
}

// legalArguments returns a JSON object. Anything else goes inside one, so that the model can see its mistake.
func legalArguments(text string) string {
	if raw, _, err := rawjson.Parse([]byte(orElse(text, "{}"))); err == nil && raw[0] == '{' {
		return orElse(text, "{}")
	}
	return string(rawjson.Must(map[string]string{"invalid_arguments": text}))
}

func orElse(text, placeholder string) string {
	if strings.TrimSpace(text) == "" {
		return placeholder
	}
	return text
}
