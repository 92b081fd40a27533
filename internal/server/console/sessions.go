package console

import (
	"cmp"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/server/copies"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/text/plural"
)

const progressInterval = 150 * time.Millisecond

type sessionsView struct {
	Sessions []*tenancy.Session
	Next     string
	Older    bool // this is not the first page
	Demos    []copies.DemoInfo
	Bundles  []host.Bundle
}

func loadSessions(v *visit) (any, error) {
	sessions, next, badPage := v.tenant.Sessions(v.ctx, v.Form.Get("cursor"), 30)
	demos, badDemos := v.service.Demos(v.ctx, v.caller)
	bundles, badBundles := v.service.Bundles(v.caller)
	return sessionsView{sessions, next, v.Form.Get("cursor") != "", demos, bundles}, cmp.Or(badPage, badDemos, badBundles)
}

func startSession(v *visit) error {
	order := tenancy.Order{Workspace: v.PostForm.Get("demo"), Bundle: v.PostForm.Get("bundle")}
	if order.Workspace == "" {
		order.Workspace, order.Ref = strings.TrimSpace(v.PostForm.Get("workspace")), strings.TrimSpace(v.PostForm.Get("ref"))
	}
	var mu sync.Mutex
	var reported time.Time
	order.OnProgress = func(files int, bytes int64) {
		mu.Lock()
		defer mu.Unlock()
		if files > 0 && time.Since(reported) > progressInterval {
			reported = time.Now()
			_ = v.say(reply{Progress: "Copied " + plural.Count(files, "file") + ", " + size(bytes)}, nil)
			v.flush()
		}
	}
	n, _, err := v.tenant.CreateSession(v.ctx, order)
	if refusal, ok := errors.AsType[*tenancy.Error](err); ok && !reported.IsZero() { // too late for a status
		return v.say(reply{Error: refusal}, nil)
	} else if err != nil {
		return err
	}
	return v.say(reply{Go: "/sessions/" + n.ID}, nil)
}

func loadConnect(v *visit) (any, error) { return v.server.MCPURL(v.Request, v.session), nil }

func makeToken(v *visit) error {
	token, err := v.session.NewToken(v.ctx)
	return v.say(reply{Value: token}, err)
}

func deleteSession(v *visit) error { return v.say(reply{Go: "/sessions"}, v.session.Delete(v.ctx)) }
