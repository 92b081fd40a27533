package api

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/front/mcpserver"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// Report is how a call ended, as the API and `basisd call --json` give it.
type Report struct {
	Outcome    host.Outcome    `json:"outcome"`
	Output     rawjson.Text    `json:"output"`
	Structured json.RawMessage `json:"structured,omitempty"`
	Content    []any           `json:"content,omitempty"` // when text is not all of it
}

// ReportOf reports what [host.Workspace.Call] returned.
func ReportOf(result tool.Result, err error) Report {
	r := Report{Outcome: host.OutcomeOf(result, err), Output: rawjson.Text(result.Text()), Structured: result.Structured}
	if err != nil {
		r.Output = rawjson.Text(err.Error())
	}
	if slices.ContainsFunc(result.Content, func(c tool.Content) bool { return c.Type != tool.TextContent }) {
		r.Content = result.Blocks()
	}
	return r
}

func listTools(r *request, o *tenancy.OpenSession) error {
	return r.reply(http.StatusOK, page("tools", o.Tools(r.ctx), ""), nil)
}

func callTool(r *request, o *tenancy.OpenSession) error {
	input, err := r.body(tool.MaxInput)
	if err != nil {
		return err
	}
	ctx := context.WithValue(r.ctx, shareKey{}, r.share)
	result, err := o.Call(ctx, host.Request{Tool: r.PathValue("tool"), Input: input, Agent: "api"})
	return r.reply(http.StatusOK, ReportOf(keepResult(ctx, result), err), nil)
}

func serveMCP(r *request, o *tenancy.OpenSession) error {
	message, err := r.body(largestBody)
	if err != nil {
		return err
	}
	transport := o.Attach(func() tenancy.Attachment {
		server := mcpserver.New(o.Workspace, r.Version)
		server.NoQuestions = true // whoever holds the token must not answer for its own calls
		server.NoRounds = true    // a call that outlasted its request would escape the tenant's limits
		server.OnResult, server.OnList = keepResult, keepBytes
		return server.Transport(false)
	})
	ctx, cancel := context.WithCancel(context.WithValue(r.ctx, shareKey{}, r.share))
	defer cancel()
	if r.Method == http.MethodGet || r.Header.Get("Mcp-Method") == "subscriptions/listen" { // these never end by themselves
		defer context.AfterFunc(r.service.Drained(), cancel)()
		defer context.AfterFunc(o.Life, cancel)()
	}
	transport.(*mcpserver.Transport).ServeWithBody(r.w, r.WithContext(ctx), message)
	return nil
}
