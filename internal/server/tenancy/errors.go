package tenancy

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/server/pool"
	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/server/runner"
	"github.com/basisd/basisd/internal/store/database"
)

// Code is a kind of refusal.
type Code string

// The codes.
const (
	BadRequest   Code = "bad_request"
	Unauthorized Code = "unauthorized"
	Forbidden    Code = "forbidden"
	NotFound     Code = "not_found"
	Conflict     Code = "conflict"
	TooLarge     Code = "too_large"
	Refused      Code = "refused"
	OverLimit    Code = "over_limit"
	NoModel      Code = "no_model"
	Unavailable  Code = "unavailable"
)

// Error is a refusal that its caller may read. Any other error is the operator's business.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

// Error is for a terminal, where a hint that names a route is of no use. A refused source's message has its own remedy.
func (e *Error) Error() string {
	if e.Code == Refused || strings.Contains(e.Hint, "/v1/") {
		return e.Message
	}
	return e.Message + ": " + e.Hint
}

// CodeOf returns a refusal's code, and "" for any other error.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}

// ErrDown is what a caller is told of a database that cannot be reached.
var ErrDown = &Error{
	Unavailable, "the database does not answer", "try again shortly, but look first: a change that was under way may have been made",
}

var errUnwritable = &Error{Unavailable, "the database cannot be written", "the server's log says why"}

// StorageFailure returns what a caller is told of an error that is the disk's or the database's, and nil for any other.
func StorageFailure(err error) *Error {
	const restore = "have the server's operator stop it, and restore a backup"
	switch {
	case database.IsDown(err):
		return ErrDown
	case database.IsFull(err):
		return &Error{Unavailable, "the server's disk is full, or failing", "delete sessions that you do not need, or tell its operator"}
	case database.IsDamaged(err):
		return &Error{Unavailable, "the database is damaged", restore}
	case errors.Is(err, database.ErrGone):
		return &Error{Unavailable, database.ErrGone.Error(), restore}
	}
	return nil
}

var errDraining = &Error{Unavailable, "the server is shutting down", "try again shortly"}

// notFound is the same for what is not there and for what is someone else's.
func notFound(kind, id string) *Error {
	return &Error{NotFound, fmt.Sprintf("there is no %s %.80q", kind, id), "check the id, and that it is yours"}
}

// errFull is for a tenant with its limit of sessions. Those that fill a playground are not a visitor's to delete.
func (t *Tenant) errFull() *Error {
	if t.caller.IsVisitor() {
		const hint = "try again later, since each session is removed after a day, or go on in one that you have"
		return &Error{OverLimit, "the playground is full", hint}
	}
	return &Error{OverLimit, fmt.Sprintf("the tenant has its limit of %d sessions", t.MaxSessions), "delete one"}
}

// ifMissing puts a refusal in the place of a row that was not found.
func ifMissing(err error, refusal *Error) error {
	if errors.Is(err, records.ErrNotFound) {
		return refusal
	}
	return err
}

// explain turns the errors that are the caller's to mend into refusals.
func (n *Session) explain(err error) error {
	broken, isConfig := errors.AsType[*host.ConfigError](err)
	_, isBundle := errors.AsType[*host.UnknownBundleError](err)
	_, isClash := errors.AsType[*audience.ConflictError](err)
	_, badPrompt := errors.AsType[*agent.PromptError](err)
	_, moved := errors.AsType[*agent.ElsewhereError](err)
	operators := func(p host.Problem) bool { return !filepath.IsLocal(p.File) } // a copy's files are named from its top
	switch {
	case isConfig && !slices.ContainsFunc(broken.Problems, operators), isClash:
		return &Error{Refused, "the workspace does not open: " + err.Error(), "mend the source, with the help of `basisd check`"}
	case isBundle:
		return &Error{Refused, err.Error(), "GET /v1/bundles lists the server's"}
	case badPrompt, errors.Is(err, agent.ErrNoPrompt):
		return &Error{BadRequest, err.Error(), `send another "text"`}
	case moved:
		const message = "the conversation cannot go on, because the server's data folder has moved since the session was made"
		return &Error{Conflict, message, "take its diff and make a new session, or have the operator move the folder back"}
	case errors.Is(err, agent.ErrBusy):
		return &Error{Conflict, "the session has a run going", "wait for it to end, or cancel it"}
	case errors.Is(err, runner.ErrDraining), errors.Is(err, pool.ErrClosed):
		return errDraining
	case errors.Is(err, runner.ErrGivenUp):
		return &Error{Unavailable, err.Error(), "send a message to go on"}
	case errors.Is(err, agent.ErrNotFound), errors.Is(err, records.ErrNotFound), errors.Is(err, host.ErrClosed):
		return notFound("session", n.ID)
	}
	return err
}
