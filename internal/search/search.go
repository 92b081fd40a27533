// Package search finds the lines of a workspace's files that match a pattern.
package search

import (
	"context"
	"errors"
	"os"
)

// Query is one search.
type Query struct {
	Pattern, Start, Glob string
	IgnoreCase           bool
	MaxHits              int
}

// Hit is a line that matches.
type Hit struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Check reports a bad pattern or glob.
func Check(q Query) error { return nil }

// Run returns the first hits, in path order.
func Run(ctx context.Context, root *os.Root, q Query) (hits []Hit, truncated bool, err error) {
	return nil, false, errors.ErrUnsupported
}
