// Package tracing makes spans for the global OpenTelemetry provider, and does nothing while there is none.
// It links only the API: package export has the SDK.
//
// A span takes names, outcomes, decisions and counts. It has no way to take an error, whose text may quote an input.
package tracing

import (
	"context"
	"reflect"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Operation is the first word of a span's name.
type Operation string

// The operations. The first three are those of the GenAI semantic conventions.
const (
	Run      Operation = "invoke_agent"
	Chat     Operation = "chat"
	Call     Operation = "execute_tool"
	Judge    Operation = "judge" // a call that basisd does not run
	Hook     Operation = "hook"
	Approval Operation = "approval"
	Tool     Operation = "tool"
)

const (
	scope   = "github.com/basisd/basisd"
	maxText = 128
)

// placeholder is the global provider until one is set. Its spans go nowhere, but they allocate.
var placeholder = func() trace.TracerProvider {
	if p := otel.GetTracerProvider(); reflect.TypeOf(p).String() == "*global.tracerProvider" {
		return p
	}
	return nil // an embedder's init came before ours
}()

func on() bool { return otel.GetTracerProvider() != placeholder }

// Span is a span that has begun. The zero value ignores everything.
type Span struct{ span trace.Span }

// Start begins a span beneath ctx's. Its subject may be empty.
func Start(ctx context.Context, op Operation, subject string) (context.Context, Span) {
	return StartAt(ctx, op, subject, time.Time{})
}

// StartAt is Start for work that began before its subject was known.
func StartAt(ctx context.Context, op Operation, subject string, began time.Time) (context.Context, Span) {
	if !on() {
		return ctx, Span{}
	}
	options := []trace.SpanStartOption{trace.WithTimestamp(began)}
	if op == Run || op == Chat || op == Call {
		options = append(options, trace.WithAttributes(attribute.String("gen_ai.operation.name", string(op))))
	}
	if op == Chat {
		options = append(options, trace.WithSpanKind(trace.SpanKindClient))
	}
	ctx, span := otel.Tracer(scope).Start(ctx, strings.TrimSpace(string(op)+" "+fit(subject)), options...)
	return ctx, Span{span}
}

// fit bounds a name that a caller chose. One byte that is not UTF-8 would lose a whole batch of spans.
func fit(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxText)], "\uFFFD") }

// Text sets an attribute, unless it is empty.
func (s Span) Text(key, value string) {
	if s.span != nil && value != "" {
		s.span.SetAttributes(attribute.String(key, fit(value)))
	}
}

// List sets an attribute that the conventions make a list, to a list of one.
func (s Span) List(key, value string) {
	if s.span != nil {
		s.span.SetAttributes(attribute.StringSlice(key, []string{fit(value)}))
	}
}

// Count sets a number.
func (s Span) Count(key string, n int) {
	if s.span != nil {
		s.span.SetAttributes(attribute.Int(key, n))
	}
}

// Flag sets an attribute, if it holds.
func (s Span) Flag(key string, holds bool) {
	if s.span != nil && holds {
		s.span.SetAttributes(attribute.Bool(key, true))
	}
}

// Fail marks the span as an error. The kind is one of a few fixed words.
func (s Span) Fail(kind string) {
	if s.span != nil {
		s.span.SetStatus(codes.Error, "")
		s.Text("error.type", kind)
	}
}

// End ends the span.
func (s Span) End() {
	if s.span != nil {
		s.span.End()
	}
}

// Under puts ctx's spans beneath a W3C traceparent. One that is empty or malformed is ignored.
func Under(ctx context.Context, traceparent string) context.Context {
	if !on() || traceparent == "" {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": traceparent})
}

// Parent returns ctx's traceparent, if any, for work that outlives ctx or goes to another node.
func Parent(ctx context.Context) string {
	if !on() {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier["traceparent"]
}
