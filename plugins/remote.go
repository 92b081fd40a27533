package plugins

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/basisd/basisd/internal/child"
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
	return r.client.call(ctx, r.spec, call)
}

// offers reports whether this life of the plugin has the tool that a call was validated for.
func (p *process) offers(spec tool.Spec) bool {
	return slices.ContainsFunc(p.catalog.GetTools(), func(t *proto.Tool) bool {
		return t.GetName() == spec.Name && bytes.Equal(t.GetInputSchema(), spec.InputSchema)
	})
}

func (p *process) call(ctx context.Context, name string, call tool.Call) (tool.Result, error) {
	request := &proto.CallRequest{Tool: name, Input: call.Input, Id: call.ID, Workspace: valid(call.Workspace), Agent: valid(call.Agent)}
	stream, err := p.rpc.Call(ctx, request, grpc.MaxCallRecvMsgSize(proto.MaxMessage))
	if err != nil {
		return tool.Result{}, err
	}
	var result *proto.Result
	for {
		event, err := stream.Recv()
		switch {
		case err != nil && result != nil:
			return resultOf(result), nil
		case errors.Is(err, io.EOF):
			return tool.Result{}, errors.New("it ended the call without a result")
		case err != nil:
			return tool.Result{}, err
		case result != nil: // read on to the end, or gRPC has to reset the stream
		case event.GetProgress() != nil:
			step := event.GetProgress()
			call.Report(tool.Progress{Done: step.GetDone(), Total: step.GetTotal(), Message: step.GetMessage()})
		default:
			result = event.GetResult()
		}
	}
}

func resultOf(r *proto.Result) tool.Result {
	result := tool.Result{Structured: r.GetStructured(), IsError: r.GetIsError()}
	for _, c := range r.GetContent() {
		if image := c.GetImage(); image != nil {
			result.Content = append(result.Content, tool.Content{Type: tool.ImageContent, Data: image.GetData(), MIMEType: image.GetMimeType()})
			continue
		}
		text := child.Stream{Data: []byte(c.GetText())}
		if extra := len(text.Data) - tool.MaxOutput; extra > 0 {
			text = child.Stream{Data: text.Data[:tool.MaxOutput], Dropped: int64(extra)}
		}
		result.Content = append(result.Content, tool.Content{Type: tool.TextContent, Text: text.String()})
	}
	return result
}
