package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/run/guide"
	"github.com/basisd/basisd/internal/tools/bridge"
	sdk "github.com/coder/acp-go-sdk"
)

func (s *server) prompt(ctx context.Context, r request, p sdk.PromptRequest) (any, error) {
	found, err := s.find(p.SessionId)
	if err != nil {
		return nil, err
	}
	text, err := promptText(p.Prompt, found.workspace.Prompts())
	if err != nil {
		return nil, err
	}
	ctx, done, err := found.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	r.yield()

	t := found.newTeller(false)
	report, err := found.conversation.Send(bridge.WithPerson(ctx, found.person()), text, func(e agent.Event) {
		if e.Type == agent.PermissionRequested {
			found.askers.Store(e.CallID, e.Agent)
		}
		t.tell(e)
	})
	t.giveUp() // some calls are left open if the store fails

	_, providerFailed := errors.AsType[*model.Error](err)
	stop := sdk.StopReasonEndTurn
	switch {
	case ctx.Err() != nil, report.Status == agent.Cancelled:
		stop = sdk.StopReasonCancelled
	case errors.Is(err, agent.ErrRefused) && !providerFailed: // with both, what was refused is a summary
		stop = sdk.StopReasonRefusal
	case err != nil:
		return nil, err
	case report.StoppedBy == agent.TokenBudget, report.StoppedBy == agent.OutputLimit:
		stop = sdk.StopReasonMaxTokens
	case report.Status == agent.Stopped:
		stop = sdk.StopReasonMaxTurnRequests
	}
	return sdk.PromptResponse{StopReason: stop}, nil
}

// cancel is a notification, so there is nobody to tell of a mistake in it.
func (s *server) cancel(params json.RawMessage) {
	var p sdk.CancelNotification
	_ = json.Unmarshal(params, &p)
	if found, err := s.find(p.SessionId); err == nil {
		found.cancel()
	}
}

// promptText makes one text of a prompt: the user's words, with each resource named in its place, and then what was embedded.
func promptText(blocks []sdk.ContentBlock, commands []host.Prompt) (string, error) {
	var words []string
	var attached strings.Builder
	for i, b := range blocks {
		switch {
		case b.Text != nil:
			words = append(words, b.Text.Text)
		case b.ResourceLink != nil:
			words = append(words, "@"+nameOf(b.ResourceLink.Uri))
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			resource := b.Resource.Resource.TextResourceContents
			words = append(words, "@"+nameOf(resource.Uri))
			fmt.Fprintf(&attached, "\n\nThe user attached %q:\n%s", nameOf(resource.Uri), fenced(resource.Text))
		default:
			return "", errorf(invalidParams, "block %d of the prompt is not supported: send text, resource links or embedded text", i+1)
		}
	}
	text := spaced(words)
	if attached.Len() == 0 {
		return text, nil
	}
	// Left to the run, a command would take the attachments for its arguments.
	for _, c := range commands {
		if arguments, ok := strings.CutPrefix(text, "/"+c.Name); ok && strings.IndexFunc(arguments, unicode.IsSpace) == 0 {
			if err := guide.CheckArguments(strings.TrimSpace(arguments)); err != nil {
				return "", errorf(invalidParams, "%v", err)
			}
			return " " + c.Render(arguments) + attached.String(), nil // the space keeps it from being expanded again
		}
	}
	return text + attached.String(), nil
}

// spaced joins parts, with a space where neither side brings its own.
func spaced(parts []string) string {
	var b strings.Builder
	for _, part := range parts {
		if so := b.String(); so != "" && part != "" && so[len(so)-1] > ' ' && part[0] > ' ' {
			b.WriteByte(' ')
		}
		b.WriteString(part)
	}
	return b.String()
}

// nameOf turns a local file's URI into the path that the tools take.
func nameOf(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" {
		return uri
	}
	return strings.TrimSuffix(u.Path+"#"+u.Fragment, "#")
}
