package api

import (
	_ "embed"
	"net/http"
)

// route is one operation of openapi.yaml.
type route struct {
	method, path string
	handle       func(*request) error
	public       bool // it needs no key
	ships        bool // a shipping key will do
	cost         Cost
	tools        bool                // it is open for as long as a tool's call takes
	freeIf       func(*request) bool // is asked before one is refused for load
}

const (
	tenantPath  = "/tenants/{tenant}"
	sessionPath = tenantPath + "/sessions/{session}"
)

var routes = []route{
	{method: "GET", path: "/openapi.yaml", handle: describe, public: true},
	{method: "POST", path: "/visitors", handle: createVisitor, public: true},
	{method: "GET", path: "/bundles", handle: listBundles},
	{method: "GET", path: "/demos", handle: listDemos},

	{method: "POST", path: "/tenants", handle: createTenant},
	{method: "GET", path: "/tenants", handle: listTenants},
	{method: "GET", path: tenantPath, handle: inTenant(getTenant)},
	{method: "PATCH", path: tenantPath, handle: inTenant(changeTenant)},
	{method: "DELETE", path: tenantPath, handle: inTenant(deleteTenant), cost: Free},
	{method: "POST", path: tenantPath + "/keys", handle: inTenant(createKey), cost: Free},
	{method: "POST", path: tenantPath + "/ship-keys", handle: inTenant(createShipKey), cost: Free},
	{method: "POST", path: tenantPath + "/logs", handle: inTenant(receiveLogs), ships: true},
	{method: "GET", path: tenantPath + "/usage", handle: inTenant(getUsage)},
	{method: "GET", path: tenantPath + "/calls", handle: inTenant(listCalls)},

	{method: "POST", path: tenantPath + "/sessions", handle: inTenant(createSession), cost: ASession},
	{method: "GET", path: tenantPath + "/sessions", handle: inTenant(listSessions)},
	{method: "GET", path: sessionPath, handle: inSession(getSession)},
	{method: "DELETE", path: sessionPath, handle: inSession(deleteSession), cost: Free},
	{method: "POST", path: sessionPath + "/token", handle: inSession(createToken), cost: Free},
	{method: "GET", path: sessionPath + "/diff", handle: inSession(getDiff)},
	{method: "GET", path: sessionPath + "/approvals", handle: inSession(listApprovals)},
	{method: "POST", path: sessionPath + "/approvals/{approval}", handle: inSession(answerApproval), cost: Free},

	{method: "POST", path: sessionPath + "/messages", handle: inSession(sendMessage), cost: AMessage},
	{method: "POST", path: sessionPath + "/cancel", handle: inSession(cancelRun), cost: Free},
	{method: "GET", path: sessionPath + "/events", handle: inSession(listEvents)},
	{method: "GET", path: sessionPath + "/stream", handle: inSession(streamEvents)},
	{method: "GET", path: sessionPath + "/transcript", handle: inSession(getTranscript)},

	{method: "GET", path: sessionPath + "/tools", handle: inOpenSession(listTools)},
	{method: "POST", path: sessionPath + "/tools/{tool}", handle: inOpenSession(callTool), tools: true},
	{method: "POST", path: sessionPath + "/mcp", handle: inOpenSession(serveMCP), tools: true, freeIf: cancelsCall},
	{method: "GET", path: sessionPath + "/mcp", handle: inOpenSession(serveMCP), tools: true},
	{method: "DELETE", path: sessionPath + "/mcp", handle: inOpenSession(serveMCP), cost: Free},
}

//go:embed openapi.yaml
var description []byte

func describe(r *request) error {
	r.w.Header().Set("Content-Type", "application/yaml")
	r.w.WriteHeader(http.StatusOK)
	_, err := r.w.Write(description)
	return err
}
