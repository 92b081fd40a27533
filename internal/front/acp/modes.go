package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/tool"
	sdk "github.com/coder/acp-go-sdk"
)

// mode is what a session adds to the policy, for the tools that are not read-only. It can take nothing away.
type mode struct {
	id                sdk.SessionModeId
	name, description string
	confirms, hides   bool
}

// The first is a new session's.
var modes = []mode{
	{id: "default", name: "Default", description: "Follow the policy, and ask when a hook asks"},
	{id: "ask", name: "Ask", description: "Also ask before every call that is not read-only", confirms: true},
	{id: "read-only", name: "Read-only", description: "Offer only the tools that change nothing", hides: true},
}

func (s *session) offers(t host.ToolInfo) bool {
	return t.SideEffect == tool.ReadOnly || !s.mode.Load().hides
}

// confirms also covers a call that was with the hooks when the session became read-only.
func (s *session) confirms(t host.ToolInfo) bool {
	m := s.mode.Load()
	return t.SideEffect != tool.ReadOnly && (m.confirms || m.hides)
}

func (s *session) modeState() *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: s.mode.Load().id}
	for _, m := range modes {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: m.id, Name: m.name, Description: &m.description})
	}
	return state
}

func (s *server) setMode(_ context.Context, _ request, p sdk.SetSessionModeRequest) (any, error) {
	found, err := s.find(p.SessionId)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(modes, func(m mode) bool { return m.id == p.ModeId })
	if i < 0 {
		return nil, errorf(invalidParams, "there is no mode %.80q: use default, ask or read-only", p.ModeId)
	}
	found.mode.Store(&modes[i])
	return sdk.SetSessionModeResponse{}, nil
}

// There is no "always": an approval is good for one call.
var (
	allow  = sdk.PermissionOption{OptionId: "allow", Name: "Allow once", Kind: sdk.PermissionOptionKindAllowOnce}
	reject = sdk.PermissionOption{OptionId: "reject", Name: "Reject", Kind: sdk.PermissionOptionKindRejectOnce}
)

// approve asks the user. A standing no holds in every mode, and a standing yes only in the default one.
func (s *session) approve(ctx context.Context, a host.Approval) (bool, error) {
	asker, _ := s.askers.LoadAndDelete(a.CallID)
	if standing := s.server.Standing; standing != nil && a.AskedBy != "" {
		if yes, err := standing(ctx, a); !yes || err != nil || s.mode.Load() == &modes[0] {
			return yes, err
		}
	}
	host.AnsweredBy(ctx, "") // and no longer by the flag
	subagent, _ := asker.(string)
	c := describe(s.workspace.Root(), subagent, a.Tool, a.Input)
	if files := slices.Concat(a.Action.Writes, a.Action.Reads); len(files) > 0 {
		c.locations = locate(s.workspace.Root(), files...)
	}
	const method = sdk.ClientMethodSessionRequestPermission
	answer, err := sdk.SendRequest[sdk.RequestPermissionResponse](s.server.conn, ctx, method, sdk.RequestPermissionRequest{
		SessionId: s.id, Options: []sdk.PermissionOption{allow, reject},
		ToolCall: sdk.ToolCallUpdate{
			ToolCallId: sdk.ToolCallId(a.CallID), Title: sdk.PatchSet(c.title), Kind: sdk.PatchSet(c.kind),
			Locations: sdk.PatchSet(c.locations),
			RawInput:  sdk.PatchSet(a.Input), Status: sdk.PatchSet(sdk.ToolCallStatusPending), Content: sdk.PatchSet(verbatim(a.String())),
		},
	})
	if failed, ok := errors.AsType[*sdk.RequestError](err); ok {
		err = fmt.Errorf("%w: the client answered %.200q", host.ErrNobodyToAsk, failed.Message)
	} else if err == nil && answer.Outcome.Selected == nil {
		err = errors.New("the client cancelled the question")
	}
	return err == nil && answer.Outcome.Selected.OptionId == allow.OptionId, err
}
