// Package interop tests the installed program against clients and servers that others wrote,
// and as a user gets it: from an archive or a clone of the last commit, and by following the manual.
//
// The tests need Node.js 24, chromium and the packages pinned in package.json, so they
// are behind the build tag "interop". Run them with `make interop`.
package interop
