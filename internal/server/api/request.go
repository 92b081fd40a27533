package api

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/store/database"
)

// recheck is how soon a request that is still going learns that its key has ended.
var recheck = 10 * time.Second

// request is one request whose caller is known.
type request struct {
	*http.Request
	*Server
	ctx    context.Context
	w      *response
	caller tenancy.Caller
	share  *share
}

// serve finds the caller, holds it to its limits, and turns the handler's error into an answer.
func (s *Server) serve(route route, w http.ResponseWriter, req *http.Request) {
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	r := &request{Request: req.WithContext(ctx), Server: s, ctx: ctx, w: newResponse(w)}
	var err error
	if !route.public {
		authenticate := s.service.Authenticate
		if route.ships {
			authenticate = s.service.AuthenticateShipper
		}
		r.caller, err = authenticate(ctx, bearer(req))
		go r.whileValid(authenticate, cancel)
	}
	var release func()
	if err == nil {
		release, err = s.limits.enter(r, route)
	}
	if err == nil {
		defer release()
		err = route.handle(r)
	}
	r.w.Extend()
	refusal, refused := errors.AsType[*tenancy.Error](err)
	switch {
	case err == nil:
	case r.w.begun:
		if _, gone := errors.AsType[*net.OpError](err); !gone && !refused && ctx.Err() == nil {
			s.service.Log.Error("an answer broke off", "route", route.method+" "+route.path, "error", err)
		}
		panic(http.ErrAbortHandler) // half an answer must not look like a whole one
	case refused:
		refuse(w, refusal)
	case database.IsDown(err):
		refuse(w, tenancy.ErrDown)
	case ctx.Err() != nil:
		const hint = "look at what it did before you send it again"
		refuse(w, &tenancy.Error{Code: tenancy.Unavailable, Message: "the request was cut short", Hint: hint})
	default:
		s.service.Log.Error("a request failed", "route", route.method+" "+route.path, "error", err)
		unknown := &tenancy.Error{Code: internal, Message: "the server failed", Hint: "its log says why"}
		refuse(w, cmp.Or(tenancy.StorageFailure(err), unknown))
	}
}

func bearer(r *http.Request) string {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}

func (r *request) whileValid(authenticate func(context.Context, string) (tenancy.Caller, error), cancel func()) {
	for secret := bearer(r.Request); ; {
		select {
		case <-r.ctx.Done():
			return
		case <-time.After(recheck):
		}
		_, err := authenticate(r.ctx, secret)
		if tenancy.CodeOf(err) == tenancy.Unauthorized {
			cancel()
		}
	}
}

// inTenant, inSession and inOpenSession find what the path names, if the caller may reach it. Only inOpenSession admits a session's token.
func inTenant(handle func(*request, *tenancy.Tenant) error) func(*request) error {
	return func(r *request) error {
		t, err := r.service.Tenant(r.ctx, r.caller, r.PathValue("tenant"))
		if err != nil {
			return err
		}
		return handle(r, t)
	}
}

func inSession(handle func(*request, *tenancy.Session) error) func(*request) error {
	return func(r *request) error {
		n, err := r.service.Session(r.ctx, r.caller, r.PathValue("tenant"), r.PathValue("session"))
		if err != nil {
			return err
		}
		return handle(r, n)
	}
}

func inOpenSession(handle func(*request, *tenancy.OpenSession) error) func(*request) error {
	return func(r *request) error {
		o, release, err := r.service.OpenSession(r.ctx, r.caller, r.PathValue("tenant"), r.PathValue("session"))
		if err != nil {
			return err
		}
		defer release()
		return handle(r, o)
	}
}
