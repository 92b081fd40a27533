package records

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// approvalLife is how long a question stays open after its asker's last sign of life, by the database's clock.
const approvalLife = 15 * time.Second

// Approval is a call that waits for a person.
type Approval struct {
	ID      string          `json:"id"` // the call's
	Session string          `json:"session_id"`
	Tool    string          `json:"tool"`
	Input   json.RawMessage `json:"input"` // exactly as it would run
	Action  hooks.Action    `json:"action"`
	Hook    string          `json:"hook"`
	Reason  string          `json:"reason"`
	Asked   time.Time       `json:"asked"`

	// Of a call that was denied with a code, which is then its ID. Such a one is not stored here.
	Coded bool   `json:"-"`
	Agent string `json:"-"`
}

// Answer is a person's word on a question.
type Answer struct {
	Allow bool   `json:"-"`
	User  string `json:"answered_by"` // which joins the question's body
}

// Scope is some of a tenant's questions. An empty Visitor or Session stands for any.
type Scope struct{ Tenant, Visitor, Session string }

// Ask stores a question.
func (s Store) Ask(ctx context.Context, in Scope, a Approval) error {
	insert := `INSERT INTO approvals (id, session, tenant, visitor, body, expires) VALUES ($1, $2, $3, $4, $5, ` + s.db.Clock() + ` + $6)`
	body := s.signature() + string(rawjson.Must(a)[1:])
	return s.exec(ctx, insert, a.ID, in.Session, in.Tenant, in.Visitor, body, approvalLife.Microseconds())
}

// signature starts the body of each question that is asked here. A column would shut out the nodes of an earlier release.
func (s Store) signature() string {
	if s.Node == "" {
		return "{"
	}
	return `{"node":` + string(rawjson.Must(s.Node)) + ","
}

// Poll keeps a question open until it has an answer, and then takes it away. So no call has run whose question is still there.
// One whose run has been taken over expires at 0, for good.
func (s Store) Poll(ctx context.Context, id string) (answer *Answer, err error) {
	// Hundreds may be polling each second, so most polls only read.
	var allowed *bool
	var body []byte
	var due bool
	look := `SELECT allowed = 1, CASE WHEN allowed IS NOT NULL THEN body END, expires < ` + s.db.Clock() + ` + $2
		FROM approvals WHERE id = $1 AND expires > 0`
	switch err = s.db.QueryRow(ctx, look, id, approvalLife.Microseconds()*2/3).Scan(&allowed, &body, &due); {
	case err != nil:
	case allowed != nil:
		answer = &Answer{Allow: *allowed}
		_ = json.Unmarshal(body, answer) // the answer counts without a name too
		err = s.change(ctx, `DELETE FROM approvals WHERE id = $1 AND expires > 0`, id)
	case due:
		renew := `UPDATE approvals SET expires = ` + s.db.Clock() + ` + $2 WHERE id = $1 AND expires > 0`
		err = s.change(ctx, renew, id, approvalLife.Microseconds())
	}
	return answer, err
}

// Withdraw removes a question.
func (s Store) Withdraw(ctx context.Context, id string) error {
	return s.exec(ctx, `DELETE FROM approvals WHERE id = $1`, id)
}

const (
	// abandonedAfter is longer than anyone waits for an answer, so the asker of a question that old cannot come back.
	abandonedAfter = 6 * time.Minute
	// ProofOfLife is how long an asker has to Poll after DoubtAskers.
	ProofOfLife = 3 * time.Second
)

// DoubtAskers closes each of this node's questions until its asker's next Poll. Those with no such Poll soon count as abandoned.
func (s Store) DoubtAskers(ctx context.Context) error {
	doubt := `UPDATE approvals SET expires = ` + s.db.Clock() + ` - $1 WHERE expires > 0 AND substr(body, 1, length($2)) = $2`
	return s.exec(ctx, doubt, (abandonedAfter - ProofOfLife).Microseconds(), s.signature())
}

// ClearAbandoned removes what dead askers have left.
func (s Store) ClearAbandoned(ctx context.Context) error {
	return s.exec(ctx, `DELETE FROM approvals WHERE expires <= `+s.db.Clock()+` - $1`, abandonedAfter.Microseconds())
}

// waiting takes a Scope. A node of an earlier release stores an empty body first.
func (s Store) waiting() string {
	return ` WHERE tenant = $1 AND $2 IN ('', visitor) AND $3 IN ('', session)
		AND allowed IS NULL AND body <> '' AND expires > ` + s.db.Clock()
}

// Waiting lists the open questions, the oldest first.
func (s Store) Waiting(ctx context.Context, in Scope) ([]Approval, error) {
	list, err := database.Collect(ctx, s.db, func(row database.Row) (a Approval, err error) {
		body, err := database.One[[]byte](row)
		err = cmp.Or(err, json.Unmarshal(body, &a))
		return a, err
	}, `SELECT body FROM approvals`+s.waiting(), in.Tenant, in.Visitor, in.Session)
	slices.SortFunc(list, func(a, b Approval) int { return a.Asked.Compare(b.Asked) })
	return append([]Approval{}, list...), err
}

// Answer takes only the first answer to an open question, and else fails with [ErrNotFound].
func (s Store) Answer(ctx context.Context, in Scope, id string, a Answer) error {
	return s.change(ctx, `UPDATE approvals SET allowed = $4, body = substr(body, 1, length(body) - 1) || $6`+s.waiting()+` AND id = $5`,
		in.Tenant, in.Visitor, in.Session, map[bool]int{true: 1}[a.Allow], id, ","+string(rawjson.Must(a)[1:]))
}
