package host

import (
	"context"

	"github.com/basisd/basisd/internal/tracing"
)

func (c *call) startSpan(ctx context.Context) context.Context {
	op, name := tracing.Call, c.Tool
	if c.Foreign != nil || c.dry {
		op = tracing.Judge
	}
	if c.Foreign == nil && c.entry == nil {
		name = "" // it names nothing, and may be any text of a model's
	}
	ctx, c.span = tracing.StartAt(ctx, op, name, c.began)
	c.span.Text("gen_ai.tool.name", name)
	c.span.Text("gen_ai.tool.call.id", c.id)
	c.span.Text("gen_ai.conversation.id", c.Session)
	c.span.Text("basisd.caller", c.Agent)
	return ctx
}

func (c *call) endSpan() {
	c.span.Text("basisd.decision", string(c.verdict.Decision))
	c.span.Text("basisd.decided_by", c.verdict.By)
	c.span.End()
}

func noteOutcome(span tracing.Span, o Outcome) {
	span.Text("basisd.outcome", string(o))
	if o != OK {
		span.Fail(string(o))
	}
}
