// Package agents tests the installed program under real coding agents, each set
// up by `basisd connect` and driven by a scripted model, in a network namespace that has only loopback.
//
// The tests need Linux, Node.js 24 and the large packages pinned in package.json, so they are
// behind the build tag "agents". Run them with `make interop-agents`, or `make interop-claude` for that one.
package agents
