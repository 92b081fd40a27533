package pluginhost

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/plugins/proto"
	"github.com/basisd/basisd/tool"
	"google.golang.org/grpc"
)

// remote is one of a plugin's tools. It outlasts restarts of the process behind it.
type remote struct {
	client *Client
	spec   tool.Spec
}

func newRemote(c *Client, t *proto.Tool) *remote {
	spec := tool.Spec{Name: t.GetName(), Description: t.GetDescription(), InputSchema: t.GetInputSchema()}
	if t.GetExternal() {
		spec.SideEffect = tool.External
	}
	return &remote{c, spec}
}

func (r *remote) Spec() tool.Spec { return r.spec }

func (r *remote) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	timeout := r.client.plugin.Timeout
	ctx, cancel := context.WithCancelCause(ctx) // not a deadline, which gRPC would send along for the plugin to time as well
	defer cancel(nil)
	defer time.AfterFunc(timeout, func() { cancel(child.TimeoutError(timeout)) }).Stop()
	return r.client.Call(ctx, func(p *process) bool { return p.offers(r.spec) }, func(p *process) (tool.Result, error) {
		result, err := p.call(ctx, r.spec.Name, call)
		switch {
		case err == nil:
			return resultOf(result)
		case ctx.Err() != nil:
			go p.checkAlive()
			return tool.Result{}, context.Cause(ctx)
		}
		return tool.Result{}, p.describe(err)
	})
}

// offers reports whether this life of the plugin has the tool that a call was validated for.
func (p *process) offers(spec tool.Spec) bool {
	return slices.ContainsFunc(p.catalog.GetTools(), func(t *proto.Tool) bool {
		return t.GetName() == spec.Name && bytes.Equal(t.GetInputSchema(), spec.InputSchema)
	})
}

func (p *process) call(ctx context.Context, name string, call tool.Call) (*proto.Result, error) {
	request := &proto.CallRequest{Tool: name, Input: call.Input, Id: call.ID, Workspace: valid(call.Workspace), Agent: valid(call.Agent)}
	stream, err := p.rpc.Call(ctx, request, grpc.MaxCallRecvMsgSize(proto.MaxMessage))
	if err != nil {
		return nil, err
	}
	var result *proto.Result
	for {
		event, err := stream.Recv()
		switch {
		case err != nil && result != nil:
			return result, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("it ended the call without a result")
		case err != nil:
			return nil, err
		case result != nil: // read on to the end, or gRPC has to reset the stream
		case event.GetProgress() != nil:
			step := event.GetProgress()
			call.Report(tool.Progress{Done: step.GetDone(), Total: step.GetTotal(), Message: step.GetMessage()})
		default:
			result = event.GetResult()
		}
	}
}

func resultOf(r *proto.Result) (tool.Result, error) {
	result := tool.Result{Content: make([]tool.Content, len(r.GetContent())), Structured: r.GetStructured(), IsError: r.GetIsError()}
	for i, c := range r.GetContent() {
		switch c := c.GetContent().(type) {
		case *proto.Content_Image:
			result.Content[i] = tool.Content{Type: tool.ImageContent, Data: c.Image.GetData(), MIMEType: c.Image.GetMimeType()}
		case *proto.Content_Text:
			result.Content[i] = tool.Content{Type: tool.TextContent, Text: c.Text}
		default:
			if err := result.Content[i].UnmarshalJSON(r.GetContent()[i].GetBlock()); err != nil {
				return tool.Result{}, fmt.Errorf("it returned a malformed content block: %w", err)
			}
		}
	}
	return result, nil
}
