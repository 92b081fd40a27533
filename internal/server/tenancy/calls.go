package tenancy

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/store/audit"
)

// Calls returns a page of the tenant's audit log, the newest first. A visitor gets only its own sessions'.
func (t *Tenant) Calls(ctx context.Context, q audit.Query) (page []audit.Call, next string, err error) {
	return t.calls(ctx, q, Logs(t.service.DataDir, t.ID))
}

// History is Calls, with the user's own log too if the caller has a [Home].
func (t *Tenant) History(ctx context.Context, q audit.Query) (page []audit.Call, next string, err error) {
	return t.calls(ctx, q, t.logs())
}

// HistoryMark changes whenever the History may have. It costs far less to read.
func (t *Tenant) HistoryMark() string { return audit.Mark(t.logs()) }

// Logs returns the folders of a tenant's audit log: one, and one more for each node of a cluster.
func Logs(dataDir, tenant string) []string {
	logs, dir := []string{audit.Dir(Dir(dataDir, tenant))}, filepath.Join(Dir(dataDir, tenant), "nodes")
	nodes, _ := os.ReadDir(dir)
	for _, node := range nodes {
		logs = append(logs, audit.Dir(filepath.Join(dir, node.Name())))
	}
	return logs
}

func (t *Tenant) logs() []string {
	logs := Logs(t.service.DataDir, t.ID)
	if t.home() != nil {
		logs = append(logs, audit.Dir(t.service.DataDir))
	}
	return logs
}

func (t *Tenant) calls(ctx context.Context, q audit.Query, logs []string) (page []audit.Call, next string, err error) {
	s := t.service
	if t.caller.IsVisitor() {
		own, err := s.records.Sessions(ctx, records.Of(t.ID, t.caller.visitor))
		if err != nil {
			return nil, "", err
		}
		ids, only := map[string]bool{}, q.Only
		since := time.Now() // so that a visitor cannot have the whole log read
		for _, n := range own {
			if ids[n.ID] = true; n.Created.Before(since) {
				since = n.Created
			}
		}
		if since.After(q.Since) {
			q.Since = since
		}
		q.Only = func(c audit.Call) bool { return ids[c.Session] && (only == nil || only(c)) }
	}
	page, next, err = audit.Latest(ctx, logs, q)
	if errors.Is(err, audit.ErrCursor) {
		err = errCursor
	}
	return page, next, err
}
