package api

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// heartbeat keeps a proxy from taking a quiet stream for a dead one.
const heartbeat = 15 * time.Second

func sendMessage(r *request, n *tenancy.Session) error {
	var in struct {
		Text string `json:"text"`
	}
	if err := r.decode(tool.MaxInput, &in); err != nil {
		return err
	}
	id, err := n.Send(r.ctx, in.Text)
	return r.reply(http.StatusAccepted, object{"run_id": id}, err)
}

func cancelRun(r *request, n *tenancy.Session) error {
	cancelled, err := n.Cancel(r.ctx)
	return r.reply(http.StatusOK, object{"cancelled": cancelled}, err)
}

func (r *request) after() (int64, error) {
	return number("after", cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after")), 0, 0, math.MaxInt64)
}

func listEvents(r *request, n *tenancy.Session) error {
	after, badAfter := r.after()
	limit, badLimit := r.limit(1000)
	if err := cmp.Or(badAfter, badLimit); err != nil {
		return err
	}
	return sendList(r, object{"session_id": n.ID}, "events", func(yield func(agent.Event, error) bool) {
		for e, err := range n.Events(r.ctx, after) {
			if limit--; !yield(e, err) || limit == 0 {
				return
			}
		}
	})
}

func streamEvents(r *request, n *tenancy.Session) error {
	after, err := r.after()
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/event-stream")
	r.w.Header().Set("X-Accel-Buffering", "no")
	if r.Method == http.MethodHead { // which would hold its connection for ever
		return nil
	}
	frame := ": open\n\n"
	for e, err := range n.Follow(r.ctx, after, heartbeat) {
		if err != nil {
			return err
		}
		if e != nil {
			frame = fmt.Sprintf("id: %d\nevent: %s\ndata: %s\n\n", e.Seq, e.Type, rawjson.Must(e))
		}
		if _, err := fmt.Fprint(r.w, frame); err != nil {
			return err
		}
		r.w.Flush()
		frame = ": still here\n\n"
	}
	return nil
}

// message is an entry of a transcript.
type message struct {
	Seq     int64            `json:"seq"`
	Time    time.Time        `json:"time"`
	Role    string           `json:"role"`
	Agent   string           `json:"agent,omitempty"`
	Text    string           `json:"text"`
	Calls   []agent.ToolCall `json:"calls,omitempty"`
	CallID  string           `json:"call_id,omitempty"`
	Tool    string           `json:"tool,omitempty"`
	Outcome string           `json:"outcome,omitempty"`
}

var roles = map[agent.EventType]string{
	agent.RunStarted: "user", agent.AgentSpawned: "user", agent.AssistantMessage: "assistant", agent.ToolCompleted: "tool",
}

func getTranscript(r *request, n *tenancy.Session) error {
	head := object{"session_id": n.ID, "workspace": n.Workspace, "workspace_kind": n.Kind, "status": n.Status, "usage": n.Usage}
	return sendList(r, head, "messages", func(yield func(message, error) bool) {
		for e, err := range n.Events(r.ctx, 0) {
			m := message{e.Seq, e.Time, roles[e.Type], e.Agent, e.Text + e.Output, e.Calls, e.CallID, e.Tool, e.Outcome}
			if (m.Role != "" || err != nil) && !yield(m, err) {
				return
			}
		}
	})
}
