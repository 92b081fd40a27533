package api

import (
	"cmp"
	"net/http"

	"github.com/basisd/basisd/internal/server/tenancy"
)

// session is a session with the way to its tools.
type session struct {
	*tenancy.Session
	URL   string `json:"mcp_url"`
	Token string `json:"mcp_token,omitempty"` // shown only when it is made
}

func (r *request) session(n *tenancy.Session, token string) session {
	return session{n, r.MCPURL(r.Request, n), token}
}

func createSession(r *request, t *tenancy.Tenant) error {
	var order tenancy.Order
	if err := r.decode(smallBody, &order); err != nil {
		return err
	}
	n, token, err := t.CreateSession(r.ctx, order)
	if err != nil {
		return err
	}
	return r.reply(http.StatusCreated, r.session(n, token), nil)
}

func listSessions(r *request, t *tenancy.Tenant) error {
	limit, err := r.limit(50)
	if err != nil {
		return err
	}
	found, next, err := t.Sessions(r.ctx, r.URL.Query().Get("cursor"), limit)
	var sessions []session
	for _, n := range found {
		sessions = append(sessions, r.session(n, ""))
	}
	return r.reply(http.StatusOK, page("sessions", sessions, next), err)
}

func getSession(r *request, n *tenancy.Session) error {
	return r.reply(http.StatusOK, r.session(n, ""), nil)
}

func deleteSession(r *request, n *tenancy.Session) error {
	return r.reply(http.StatusNoContent, nil, n.Delete(r.ctx))
}

func createToken(r *request, n *tenancy.Session) error {
	token, err := n.NewToken(r.ctx)
	return r.reply(http.StatusCreated, r.session(n, token), err)
}

func getDiff(r *request, n *tenancy.Session) error {
	r.w.Header().Set("Content-Type", "text/x-diff")
	return n.Diff(r.ctx, r.w)
}

func listApprovals(r *request, n *tenancy.Session) error {
	approvals, err := n.Approvals(r.ctx)
	size := 0
	for _, a := range approvals {
		size += len(a.Input) + len(a.Reason)
	}
	return r.reply(http.StatusOK, page("approvals", approvals, ""), cmp.Or(err, r.keep(size)))
}

func answerApproval(r *request, n *tenancy.Session) error {
	var in struct {
		Allow *bool `json:"allow"`
	}
	if err := r.decode(smallBody, &in); err != nil {
		return err
	}
	if in.Allow == nil {
		return badRequest(`send {"allow": true} or {"allow": false}`, `"allow" is missing`)
	}
	id := r.PathValue("approval")
	return r.reply(http.StatusOK, object{"id": id, "allow": *in.Allow}, n.Answer(r.ctx, id, *in.Allow))
}
