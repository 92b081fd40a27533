package tenancy

import (
	"fmt"
	"strings"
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

// ErrDown is what a caller is told of a database that cannot be reached.
var ErrDown = &Error{Unavailable, "the database does not answer", "try again shortly, but look first: a change that was under way may have been made"}

var errDraining = &Error{Unavailable, "the server is shutting down", "try again shortly"}

// notFound is the same for what is not there and for what is someone else's.
func notFound(kind, id string) *Error {
	return &Error{NotFound, fmt.Sprintf("there is no %s %.80q", kind, id), "check the id, and that it is yours"}
}
