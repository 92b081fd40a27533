// Package ident makes the ids of calls, runs and sessions.
package ident

import (
	"crypto/rand"
	"encoding/hex"
	"regexp"
)

// New returns 80 random bits, in hex.
func New() string {
	var id [10]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

var form = regexp.MustCompile(`^[0-9a-f]{20}$`)

// Valid reports whether New could have returned id.
func Valid(id string) bool { return form.MatchString(id) }
