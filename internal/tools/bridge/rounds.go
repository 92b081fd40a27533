package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"
)

// maxRounds is how often a server may have one call sent again.
const maxRounds = 32

// outcome is the result of a call, a read or a prompt, each of which has some of these members.
type outcome struct {
	Meta json.RawMessage `json:"_meta"`

	Content    []tool.Content  `json:"content"`
	Structured json.RawMessage `json:"structuredContent"`
	IsError    bool            `json:"isError"`

	Contents []json.RawMessage `json:"contents"`

	Description string `json:"description"`
	Messages    []struct {
		Role    string         `json:"role"`
		Content rawjson.Object `json:"content"`
	} `json:"messages"`

	Type   mcp.ResultType `json:"resultType"`
	State  *string        `json:"requestState"`
	Inputs map[string]struct {
		Method mcp.MCPMethod   `json:"method"`
		Params json.RawMessage `json:"params"`
	} `json:"inputRequests"`
}

// call makes a request for a caller. Under the revision of 2026-07-28 a server may answer
// that it needs input first, or only time. It then gets the request again, with the answers and its own state.
func (conn *connection) call(
	ctx context.Context, method mcp.MCPMethod, params json.RawMessage, header http.Header, onProgress func(tool.Progress),
) (*outcome, error) {
	person, next, pause := personOf(ctx), params, 50*time.Millisecond
	for round := range maxRounds {
		raw, err := conn.request(ctx, &exchange{method: method, header: header, person: person, onProgress: onProgress}, next)
		if round > 0 && errors.Is(err, child.ErrNotStarted) {
			return nil, errors.New(err.Error()) // this round did not, but the call has
		} else if err != nil {
			return nil, err
		}
		var o outcome
		if err := decode(raw, &o); err != nil {
			return nil, fmt.Errorf("its result is malformed: %w", err)
		}
		if next = params; o.State != nil {
			next = rawjson.With(next, "requestState", rawjson.Must(o.State))
		}
		switch {
		case o.Type != mcp.ResultTypeInputRequired:
			return &o, nil
		case len(o.Inputs) > 0:
			answers, err := conn.answersFor(ctx, person, &o)
			if err != nil {
				return nil, err
			}
			next = rawjson.With(next, "inputResponses", rawjson.Must(answers))
		case o.State == nil:
			return nil, errors.New("its result is malformed: it wants more input, and does not say which")
		case !sleep(ctx, pause):
			return nil, context.Cause(ctx)
		default:
			pause = min(2*pause, 2*time.Second)
		}
	}
	return nil, fmt.Errorf("it still had no result after the limit of %d rounds", maxRounds)
}

func (conn *connection) answersFor(ctx context.Context, p *Person, o *outcome) (answers rawjson.Object, err error) {
	answers = rawjson.Object{}
	for _, key := range slices.Sorted(maps.Keys(o.Inputs)) {
		input := o.Inputs[key]
		if input.Method != mcp.MethodElicitationCreate {
			return nil, fmt.Errorf("%w: it needs %.64q, which is not bridged", errUnanswered, input.Method)
		}
		if answers[key], err = conn.put(ctx, p, input.Params); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// meta returns the result's _meta, less the server's name: to a client, basisd is the server.
func (o *outcome) meta() json.RawMessage {
	if o.Meta == nil {
		return nil
	}
	members, _ := rawjson.LeadingMembers(settled(o.Meta))
	if delete(members, mcp.MetaKeyServerInfo); len(members) == 0 {
		return nil
	}
	return rawjson.Must(members)
}

// settled returns JSON that a hook and a client read alike, which one with a repeated key is not. null becomes nil.
func settled(raw json.RawMessage) json.RawMessage {
	var value any
	if len(raw) == 0 || string(raw) == "null" {
		return nil
	} else if jsontext.Value(raw).IsValid() || json.Unmarshal(raw, &value) != nil {
		return raw
	}
	return rawjson.Must(value)
}

// sleep reports whether the time has passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
