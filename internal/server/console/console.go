// Package console is the web console: pages that the server renders, and keeps fresh over server-sent events.
// Like the API, whose checks and limits it shares, it leaves every decision to package tenancy.
package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"sync"

	"github.com/basisd/basisd/internal/server/api"
	"github.com/basisd/basisd/internal/server/tenancy"
)

// route is a page, or something that a page's form does.
type route struct {
	pattern string
	handle  func(*visit) error
	public  bool
	cost    api.Cost
}

var routes = []route{
	{pattern: "GET /assets/{name}", handle: serveAsset, public: true, cost: api.Free},
	{pattern: "POST /sign-in", handle: signIn, public: true, cost: api.Free},
	{pattern: "POST /visit", handle: signInVisitor, public: true},
	{pattern: "POST /sign-out", handle: signOut, public: true, cost: api.Free},
	{pattern: "GET /{$}", handle: land},

	{pattern: "GET /tools", handle: page{name: "tools", load: loadTools}.serve},
	{pattern: "POST /tools", handle: tryTool},
	{pattern: "POST /tools/cancel", handle: cancelTrial, cost: api.Free},
	{pattern: "GET /calls", handle: page{name: "calls", load: loadCalls, costly: true}.serve},
	{pattern: "GET /report", handle: page{name: "report", load: loadReport, costly: true}.serve},
	{pattern: "GET /machines", handle: page{name: "machines", load: loadMachines, costly: true}.serve},
	{pattern: "GET /approvals", handle: page{name: "approvals"}.serve},
	{pattern: "GET /approvals/{id}", handle: page{name: "approval", load: loadApproval, still: true}.serve},
	{pattern: "POST /approvals/{id}", handle: answer, cost: api.Free},

	{pattern: "GET /sessions", handle: page{name: "sessions", load: loadSessions}.serve},
	{pattern: "POST /sessions", handle: startSession, cost: api.ASession},
	{pattern: "GET /sessions/{session}", handle: page{name: "chat", load: loadChat, follows: true}.serve},
	{pattern: "POST /sessions/{session}/messages", handle: sendMessage, cost: api.AMessage},
	{pattern: "POST /sessions/{session}/cancel", handle: cancelRun, cost: api.Free},
	{pattern: "GET /sessions/{session}/changes", handle: page{name: "changes", load: loadChanges, costly: true}.serve},
	{pattern: "GET /sessions/{session}/changes.patch", handle: downloadChanges},
	{pattern: "GET /sessions/{session}/connect", handle: page{name: "connect", load: loadConnect}.serve},
	{pattern: "POST /sessions/{session}/token", handle: makeToken, cost: api.Free},
	{pattern: "POST /sessions/{session}/delete", handle: deleteSession, cost: api.Free},
}

// Mount adds the console to the server of a service.
func Mount(server *api.Server, service *tenancy.Service) {
	for _, route := range routes {
		server.Mount(route.on(server, service))
	}
	server.MountMissing(route{handle: missing, public: true, cost: api.Free}.on(server, service))
}

func (route route) on(server *api.Server, service *tenancy.Service) api.Page {
	return api.Page{
		Pattern: route.pattern, Public: route.public, Cost: route.cost,
		Key: func(r *http.Request) string { return (&visit{Request: r, server: server, service: service}).key() },
		Handle: func(w http.ResponseWriter, r *http.Request, c tenancy.Caller) error {
			return newVisit(w, r, server, service).serve(route, c)
		},
		Refuse: func(w http.ResponseWriter, r *http.Request, status int, e *tenancy.Error) {
			newVisit(w, r, server, service).refuse(status, e)
		},
	}
}

func missing(*visit) error {
	return &tenancy.Error{Code: tenancy.NotFound, Message: "there is no page at this address", Hint: "check its spelling"}
}

//go:embed assets templates
var files embed.FS

// edition is in each asset's URL, so that a browser may keep it for ever.
var edition = sync.OnceValue(func() string {
	sum := sha256.New()
	names, _ := fs.Glob(files, "assets/*")
	for _, name := range names {
		data, _ := files.ReadFile(name)
		sum.Write(data)
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil))
})

func serveAsset(v *visit) error {
	v.w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	http.ServeFileFS(v.w, v.Request, files, "assets/"+v.PathValue("name"))
	return nil
}
