package loop

import (
	"context"
	"errors"
	"strconv"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/tracing"
)

// startSpan begins the span of a run or of a request to the model.
func (w *worker) startSpan(ctx context.Context, op tracing.Operation, subject string) (context.Context, tracing.Span) {
	ctx, span := tracing.Start(ctx, op, subject)
	provider := w.Provider.Name()
	if provider == "gemini" {
		provider = "gcp.gemini" // as the conventions have it
	}
	span.Text("gen_ai.provider.name", provider)
	span.Text("gen_ai.request.model", w.Model.ID)
	span.Text("gen_ai.conversation.id", w.session)
	return ctx, span
}

func (w *worker) endRun(span tracing.Span, r agent.Report) {
	span.Text("gen_ai.agent.name", w.bundle.Name)
	span.Text("basisd.run.id", w.journal.order.RunID)
	span.Text("basisd.subagent", w.name)
	span.Text("basisd.outcome", string(r.Status))
	span.Text("basisd.run.stopped_by", string(r.StoppedBy))
	countTokens(span, r.Usage)
	if r.Status == agent.Failed {
		span.Fail(string(r.Status))
	}
	span.End()
}

var finishReasons = map[model.Stop]string{model.Done: "stop", model.Length: "length", model.Refused: "content_filter"}

func endChat(ctx context.Context, span tracing.Span, reply model.Reply, err error) {
	countTokens(span, reply.Usage)
	switch failed, _ := errors.AsType[*model.Error](err); {
	case err == nil && reply.Stop == model.Done && len(reply.Calls) > 0:
		span.List("gen_ai.response.finish_reasons", "tool_call")
	case err == nil:
		span.List("gen_ai.response.finish_reasons", finishReasons[reply.Stop])
	case ctx.Err() != nil:
		span.Fail(string(agent.Interrupted))
	case failed != nil && failed.Status >= 400:
		span.Fail(strconv.Itoa(failed.Status))
	default:
		span.Fail("_OTHER")
	}
	span.End()
}

// countTokens follows the conventions, in which the input includes what was cached.
func countTokens(span tracing.Span, u model.Usage) {
	span.Count("gen_ai.usage.input_tokens", u.Total()-u.Output)
	span.Count("gen_ai.usage.output_tokens", u.Output)
	span.Count("gen_ai.usage.cache_read.input_tokens", u.CacheRead)
	span.Count("gen_ai.usage.cache_creation.input_tokens", u.CacheWrite)
}
