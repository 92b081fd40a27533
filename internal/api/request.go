package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/database"
	"github.com/basisd/basisd/internal/rawjson"
	"github.com/basisd/basisd/internal/tenancy"
)

const smallBody = 64 << 10

// recheck is how soon a request that is still going learns that its key has ended.
var recheck = 10 * time.Second

// request is one request whose caller is known.
type request struct {
	*http.Request
	*Server
	ctx    context.Context
	w      *response
	caller tenancy.Caller
}

func (s *Server) serve(route route, w http.ResponseWriter, req *http.Request) {
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	r := &request{Request: req.WithContext(ctx), Server: s, ctx: ctx, w: &response{ResponseWriter: w}}
	var err error
	if !route.public {
		r.caller, err = s.service.Authenticate(ctx, bearer(req))
		go r.whileValid(cancel)
	}
	var release func()
	if err == nil {
		release, err = s.limits.admit(r, route)
	}
	if err == nil {
		defer release()
		err = route.handle(r)
	}
	r.w.extend() // for the end of a stream that has long been quiet
	refusal, told := errors.AsType[*tenancy.Error](err)
	switch {
	case err == nil:
	case r.w.begun:
		if _, gone := errors.AsType[*net.OpError](err); !gone && !told && ctx.Err() == nil {
			s.service.Log.Error("an answer broke off", "route", route.method+" "+route.path, "error", err)
		}
		panic(http.ErrAbortHandler) // half an answer must not look like a whole one
	case told:
		refuse(w, refusal)
	case database.IsDown(err):
		refuse(w, tenancy.ErrDown)
	case ctx.Err() != nil:
		refuse(w, &tenancy.Error{Code: tenancy.Unavailable, Message: "the request was cut short", Hint: "look at what it did before you send it again"})
	default:
		s.service.Log.Error("a request failed", "route", route.method+" "+route.path, "error", err)
		refuse(w, &tenancy.Error{Code: internal, Message: "the server failed", Hint: "its log says why"})
	}
}

func bearer(r *http.Request) string {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}

func (r *request) whileValid(cancel func()) {
	for secret := bearer(r.Request); ; {
		select {
		case <-r.ctx.Done():
			return
		case <-time.After(recheck):
		}
		_, err := r.service.Authenticate(r.ctx, secret)
		if refusal, ok := errors.AsType[*tenancy.Error](err); ok && refusal.Code == tenancy.Unauthorized {
			cancel()
		}
	}
}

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

func atDesk(handle func(*request, *tenancy.Desk) error) func(*request) error {
	return func(r *request) error {
		d, err := r.service.Desk(r.ctx, r.caller, r.PathValue("tenant"), r.PathValue("session"))
		if err != nil {
			return err
		}
		defer d.Leave()
		return handle(r, d)
	}
}

func badRequest(hint, format string, args ...any) error {
	return &tenancy.Error{Code: tenancy.BadRequest, Message: fmt.Sprintf(format, args...), Hint: hint}
}

func (r *request) body(limit int64) ([]byte, error) {
	if r.caller.IsVisitor() {
		limit = min(limit, visitorBody)
	}
	tooLarge := &tenancy.Error{Code: tenancy.TooLarge, Message: fmt.Sprintf("the body is over the limit of %d KiB", limit>>10), Hint: "send less"}
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
	switch {
	case err != nil:
		return nil, badRequest("send it again", "the body did not arrive whole")
	case int64(len(data)) > limit:
		return nil, tooLarge
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
}

// decode reads a JSON object that has no key but those of into. No body counts as an empty object.
func (r *request) decode(limit int64, into any) error {
	const hint = "/v1/openapi.yaml describes the body"
	data, err := r.body(limit)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return err
	}
	if data, _, err = rawjson.Parse(data); err != nil {
		return badRequest(hint, "the body is not sound JSON: %.300v", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(into)
	switch wrong, mistyped := errors.AsType[*json.UnmarshalTypeError](err); {
	case data[0] != '{':
		return badRequest(hint, "the body must be a JSON object")
	case mistyped:
		return badRequest(hint, "%q cannot be this %.40s", wrong.Field[strings.LastIndex(wrong.Field, ".")+1:], wrong.Value)
	case err != nil:
		return badRequest(hint, "the body has an %.100s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// number reads a parameter, which has the value usual if it is not given.
func number(name, text string, usual, least, most int64) (int64, error) {
	if text == "" {
		return usual, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < least || n > most {
		return 0, badRequest(fmt.Sprintf("give a whole number from %d to %d", least, most), "%s cannot be %.40q", name, text)
	}
	return n, nil
}

func (r *request) limit(usual int64) (int, error) {
	n, err := number("limit", r.URL.Query().Get("limit"), usual, 1, 1000)
	return int(n), err
}
