package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/basisd/basisd/internal/server/api"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/server/trail"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// ownHeader marks a request by our own script. A page of another origin cannot add it without a leave that we never give.
const ownHeader = "Basisd-Console"

// visit is one request.
type visit struct {
	*http.Request
	w       http.ResponseWriter
	ctx     context.Context
	server  *api.Server
	service *tenancy.Service

	// Unless the route is public.
	caller  tenancy.Caller
	tenant  *tenancy.Tenant
	session *tenancy.Session // if the path or the query names one

	progress trail.Progress // of the index, when a page last read it
}

func newVisit(w http.ResponseWriter, r *http.Request, server *api.Server, service *tenancy.Service) *visit {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	return &visit{Request: r, w: w, ctx: r.Context(), server: server, service: service}
}

func (v *visit) serve(route route, c tenancy.Caller) (err error) {
	if v.foreign() {
		const hint = "open the console, with JavaScript on"
		return &tenancy.Error{Code: tenancy.Forbidden, Message: "only the console's own pages can ask this", Hint: hint}
	}
	if !route.public {
		v.caller = c
		if v.tenant, err = v.service.OwnTenant(v.ctx, c); err != nil {
			return err
		}
	}
	if err := cmp.Or(v.readForm(), v.findSession()); err != nil {
		return err
	}
	return route.handle(v)
}

// foreign reports whether another site, or another port of this one, may have made the request. Those may only link to a page.
func (v *visit) foreign() bool {
	if v.Method == http.MethodPost {
		return v.Header.Get(ownHeader) == ""
	}
	site := v.Header.Get("Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && v.Header.Get("Sec-Fetch-Dest") != "document"
}

func (v *visit) readForm() error {
	limit := int64(64 << 10)
	if v.tenant != nil {
		limit = tool.MaxInput
	}
	v.Body = http.MaxBytesReader(v.w, v.Body, limit)
	err := v.ParseForm()
	if over, large := errors.AsType[*http.MaxBytesError](err); large { // a visitor has a lower limit
		message := fmt.Sprintf("the form is over the limit of %d KiB", over.Limit>>10)
		return &tenancy.Error{Code: tenancy.TooLarge, Message: message, Hint: "send less"}
	} else if err != nil {
		const hint = "start again from the console's first page"
		return &tenancy.Error{Code: tenancy.BadRequest, Message: "the form or the address is malformed", Hint: hint}
	}
	return nil
}

// findSession reads the session afresh. One in the query may be only a filter, such as that of a deleted session's calls.
func (v *visit) findSession() (err error) {
	id := cmp.Or(v.PathValue("session"), v.Form.Get("session"))
	if id == "" || v.tenant == nil {
		return nil
	}
	v.session, err = v.service.Session(v.ctx, v.caller, v.tenant.ID, id)
	if tenancy.CodeOf(err) == tenancy.NotFound && v.PathValue("session") == "" {
		return nil
	}
	return err
}

// reply is a line of the answer to a form.
type reply struct {
	Progress string         `json:"progress,omitempty"`
	Go       string         `json:"go,omitempty"`
	Reload   bool           `json:"reload,omitempty"`
	NewKey   bool           `json:"newKey,omitempty"` // the cookie has changed, for the browser's other windows too
	Value    string         `json:"value,omitempty"`  // for the form's output
	Error    *tenancy.Error `json:"error,omitempty"`
}

// say sends a reply, unless there is an error to return in its place.
func (v *visit) say(r reply, err error) error {
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "application/x-ndjson")
	_, err = fmt.Fprintf(v.w, "%s\n", rawjson.Must(r))
	return err
}

func (v *visit) flush() { _ = http.NewResponseController(v.w).Flush() }

func (v *visit) refuse(status int, e *tenancy.Error) {
	v.w.Header().Del("Content-Disposition")
	signedOut := e.Code == tenancy.Unauthorized
	switch {
	case v.Header.Get(ownHeader) != "": // a form that the browser sends by itself needs a page
		if signedOut && v.URL.Path != "/sign-in" {
			e = &tenancy.Error{Code: e.Code, Message: "you are signed out", Hint: "reload the page, and sign in"}
		}
		v.w.Header().Set("Content-Type", "application/x-ndjson")
		v.w.WriteHeader(status)
		_ = v.say(reply{Error: e}, nil)
	case v.wantsStream() && (signedOut || e.Code == tenancy.NotFound): // a script cannot see a stream's status
		_ = v.send("", "gone", "")
	case v.wantsStream() && e.Code == tenancy.OverLimit:
		_ = v.send("", "refused", sentence(e.Message)+". "+sentence(e.Hint)+".")
	case signedOut:
		_ = v.welcome()
	default:
		_ = v.render(status, frame{Page: "error", Data: e})
	}
}
