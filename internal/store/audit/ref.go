package audit

import (
	"context"
	"encoding/json"
)

type refKey struct{}

// WithRef returns a context for a call that its agent will report on. ref names the call, given the input that is to run.
func WithRef(ctx context.Context, ref func(final json.RawMessage) string) context.Context {
	return context.WithValue(ctx, refKey{}, ref)
}

// RefOf returns the Ref for the context's call, or "" if no Report will come.
func RefOf(ctx context.Context, final json.RawMessage) string {
	if ref, ok := ctx.Value(refKey{}).(func(json.RawMessage) string); ok {
		return ref(final)
	}
	return ""
}
