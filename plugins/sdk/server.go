package sdk

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/plugins/proto"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// server is the plugin's side of the protocol.
type server struct {
	proto.UnimplementedPluginServer
	setup    func(ctx context.Context, config []byte) ([]Tool, error)
	orphaned *time.Timer
	hostGone func()
	tools    sync.Map // name to Tool
}

func (s *server) Open(r *proto.OpenRequest, stream grpc.ServerStreamingServer[proto.Catalog]) error {
	tools, err := s.setup(stream.Context(), r.GetConfig())
	if err != nil {
		return status.Error(codes.FailedPrecondition, err.Error())
	}
	s.orphaned.Stop()
	defer s.hostGone()
	catalog := &proto.Catalog{}
	for _, t := range tools {
		s.tools.Store(t.Name, t)
		catalog.Tools = append(catalog.Tools, &proto.Tool{
			Name: t.Name, Description: t.Description, InputSchema: t.InputSchema, External: t.External,
		})
	}
	if err := stream.Send(catalog); err != nil {
		return err
	}
	<-stream.Context().Done()
	return nil
}

func (s *server) Call(r *proto.CallRequest, stream grpc.ServerStreamingServer[proto.CallEvent]) error {
	t, ok := s.tools.Load(r.GetTool())
	if !ok {
		return status.Errorf(codes.NotFound, "no tool %q", r.GetTool())
	}
	var sending sync.Mutex // a tool may report from several goroutines
	send := func(event *proto.CallEvent) error {
		sending.Lock()
		defer sending.Unlock()
		return stream.Send(event)
	}
	result := run(stream.Context(), t.(Tool), Call{
		ID: r.GetId(), Workspace: r.GetWorkspace(), Agent: r.GetAgent(), Input: r.GetInput(),
		progress: func(done, total float64, message string) {
			_ = send(&proto.CallEvent{Event: &proto.CallEvent_Progress{
				Progress: &proto.Progress{Done: done, Total: total, Message: valid(message)},
			}})
		},
	})
	return send(&proto.CallEvent{Event: &proto.CallEvent_Result{Result: result.wire()}})
}

// run keeps one call's panic from ending the others, and the plugin's state with them.
func run(ctx context.Context, t Tool, call Call) (result Result) {
	defer func() {
		if v := recover(); v != nil {
			logger.Error("a tool panicked", "tool", t.Name, "panic", fmt.Sprint(v), "stack", string(debug.Stack()))
			result = Result{Text: fmt.Sprintf("tool %q panicked: %v", t.Name, v), IsError: true}
		}
	}()
	result, err := t.Run(ctx, call)
	if err != nil {
		return Result{Text: err.Error(), IsError: true}
	}
	return result
}

func (r Result) wire() *proto.Result {
	out := &proto.Result{Structured: r.Structured, IsError: r.IsError}
	if r.Text != "" {
		out.Content = append(out.Content, &proto.Content{Content: &proto.Content_Text{Text: valid(r.Text)}})
	}
	for _, image := range r.Images {
		out.Content = append(out.Content, &proto.Content{Content: &proto.Content_Image{
			Image: &proto.Image{Data: image.Data, MimeType: image.MIMEType},
		}})
	}
	for _, block := range r.Blocks {
		out.Content = append(out.Content, &proto.Content{Content: &proto.Content_Block{Block: block}})
	}
	return out
}

// valid mends text for protobuf, which refuses a string that is not UTF-8.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
