package tenancy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/server/trail"
	"github.com/basisd/basisd/internal/store/audit"
)

// History is the calls that one caller may see, from an index that has just been brought up to date. A visitor gets only its own sessions'.
type History struct {
	trail.Progress
	tenant *Tenant
	scope  trail.Scope
}

// indexWait is how long a page waits for the index, before it shows what there is.
const indexWait = 3 * time.Second

// History returns all that the caller may see: its sessions' calls, its machines', and the user's own if it has a [Home].
// While the index is being made, or cannot be written, the history is Behind.
func (t *Tenant) History(ctx context.Context) (*History, error) {
	origins := []trail.Origin{trail.Sessions, trail.Machines}
	if t.home() != nil {
		origins = append(origins, trail.Home)
	}
	progress, err := t.service.index(ctx, t.ID, time.Now().Add(indexWait))
	if err != nil && ctx.Err() == nil {
		t.service.Log.Error("the index of calls is behind", "tenant", t.ID, "error", err)
	}
	return t.history(ctx, progress, origins)
}

// HistoryOf returns the whole history of the tenant's sessions or of its machines, however long the index takes.
func (t *Tenant) HistoryOf(ctx context.Context, from trail.Origin) (*History, error) {
	progress, err := t.service.index(ctx, t.ID, time.Time{})
	if err != nil {
		return nil, err
	}
	return t.history(ctx, progress, []trail.Origin{from})
}

func (t *Tenant) history(ctx context.Context, progress trail.Progress, origins []trail.Origin) (*History, error) {
	h := &History{progress, t, trail.Scope{Tenant: t.ID, Origins: origins}}
	if !t.caller.IsVisitor() {
		return h, nil
	}
	own, err := t.service.records.Sessions(ctx, records.Of(t.ID, t.caller.visitor))
	h.scope.Sessions = []string{}
	for _, n := range own {
		h.scope.Sessions = append(h.scope.Sessions, n.ID)
	}
	return h, err
}

// Calls returns a page, the newest first, and the cursor of the next if there is one.
func (h *History) Calls(ctx context.Context, q trail.Query, cursor string, limit int) (page []audit.Call, next string, err error) {
	page, next, err = h.tenant.service.trail.Calls(ctx, h.scope, q, cursor, limit)
	if errors.Is(err, trail.ErrCursor) {
		err = errCursor
	}
	return page, next, err
}

// Counts is [trail.Store.Counts].
func (h *History) Counts(ctx context.Context, q trail.Query, step time.Duration) (map[int]int, error) {
	return h.tenant.service.trail.Counts(ctx, h.scope, q, step)
}

// Summary sums up the calls that a query chooses.
func (h *History) Summary(ctx context.Context, q trail.Query) (audit.Summary, error) {
	if err := h.tenant.caller.needKey(); err != nil { // it names the operator's rules
		return audit.Summary{}, err
	}
	return h.tenant.service.trail.Summary(ctx, h.scope, q)
}

// Machines lists those that have shipped to the tenant.
func (h *History) Machines(ctx context.Context) ([]*trail.Machine, error) {
	if err := h.tenant.caller.needKey(); err != nil {
		return nil, err
	}
	return h.tenant.service.trail.Machines(ctx, h.tenant.ID)
}

// HistoryMark changes whenever the History may have. It costs far less to read.
func (t *Tenant) HistoryMark(ctx context.Context) (string, error) {
	var dirs []string
	for _, log := range t.service.logs(t.ID) {
		dirs = append(dirs, log.Dir)
	}
	machines, lines, err := t.service.trail.Shipped(ctx, t.ID)
	return fmt.Sprint(audit.Mark(dirs), machines, lines), err
}

// ParseQuery reads the filters of an address.
func ParseQuery(form url.Values) (q trail.Query, _ error) {
	q.Is, q.Words = map[string]string{}, form.Get("q")
	for _, field := range trail.Fields() {
		q.Is[field] = strings.TrimSpace(form.Get(field))
	}
	var badSince, badUntil error
	q.Since, badSince = audit.ParseTime(form.Get("since"), time.Now().UTC())
	if q.Until, badUntil = audit.ParseTime(form.Get("until"), time.Now().UTC()); audit.IsDay(form.Get("until")) {
		q.Until = q.Until.AddDate(0, 0, 1)
	}
	if err := cmp.Or(badSince, badUntil, q.Check()); err != nil {
		return q, &Error{BadRequest, err.Error(), "change the filter"}
	}
	return q, nil
}

// Logs returns the folders of a tenant's audit log: one, and one more for each node of a cluster.
func Logs(dataDir, tenant string) []string {
	logs, dir := []string{audit.Dir(Dir(dataDir, tenant))}, filepath.Join(Dir(dataDir, tenant), "nodes")
	nodes, _ := os.ReadDir(dir)
	for _, node := range nodes {
		logs = append(logs, audit.Dir(filepath.Join(dir, node.Name())))
	}
	return logs
}
