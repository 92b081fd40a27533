// Package interop tests the installed program against clients and servers that others wrote.
//
// The tests need Node.js 24, chromium and the packages pinned in package.json, so they
// are behind the build tag "interop". Run them with `make interop`.
package interop
