package sqlstore_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/tool"
)

func TestTheSummaryFollowsTheEvents(t *testing.T) {
	s := open(t, place(t))
	create(t, s, "a")
	fresh := get(t, s, "a")
	if fresh.Status != "" || fresh.Created.IsZero() || fresh.Updated != fresh.Created {
		t.Errorf("a new conversation is %+v", fresh)
	}
	d := drive(t, s, "a")
	must(t, d.Append(t.Context(), started(1, "Fix\nthe bug"), used(2)))
	must(t, d.Append(t.Context()))
	must(t, d.Append(t.Context(), finished(3), started(4, "Again"), used(5), finished(6)))
	want := agent.Conversation{
		ID: "a", Workspace: "/repo", Title: "Fix the bug", Model: "m", Status: agent.OK, Seq: 6, Created: fresh.Created, Updated: at(6),
		Usage: model.Usage{Input: 2, Output: 4, CacheRead: 6, CacheWrite: 2 << 32},
	}
	if diff := cmp.Diff(want, get(t, s, "a")); diff != "" {
		t.Error(diff)
	}
}

func TestEventsComeBackAsTheyWent(t *testing.T) {
	const odd = "a\x00b <&> \u2028 é"
	input := json.RawMessage(`{"z":12345678901234567890123,"a":1.0,"c":"x && \u0000"}`)
	want := []agent.Event{
		{Type: agent.RunStarted, Header: &agent.Header{Schema: 1, Tools: []string{"read_file"}}, Text: odd},
		{Type: agent.AssistantMessage, Text: "half \xe2\x82", Calls: []agent.ToolCall{{ID: "1", Input: input}},
			Native: &model.Native{Provider: "p", Model: "m", Data: []byte("[ {\"b\" : \"<\xff\x00\"} ]\n")}},
		{Type: agent.AssistantMessage, Native: &model.Native{Data: []byte("1.0")}},
		{Type: agent.AssistantMessage, Native: &model.Native{}},
		{Type: agent.PermissionResolved, Input: input, Allowed: new(false)},
		{Type: agent.ToolCompleted, Output: odd + "\xff\xfe"},
		{Type: agent.ToolCompleted, Output: strings.Repeat("1234567\n", 1<<20)},
	}
	for i := range want {
		want[i].Seq, want[i].Time = int64(i+1), at(0).Add(123456789)
	}
	where := place(t)
	s := open(t, where)
	create(t, s, "a")
	must(t, drive(t, s, "a").Append(t.Context(), want...))
	got := events(t, open(t, where), "a")
	if len(got) != len(want) {
		t.Fatalf("got %d events, want %d", len(got), len(want))
	}
	for i := range want {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Errorf("got %.500s\nwant %.500s", fmt.Sprintf("%#v", got[i]), fmt.Sprintf("%#v", want[i]))
		}
	}
}

func TestImagesAreKept(t *testing.T) {
	s := open(t, place(t))
	create(t, s, "a")
	image := tool.Content{Type: tool.ImageContent, MIMEType: "image/png", Data: []byte("\x89PNG\x00")}
	must(t, drive(t, s, "a").Append(t.Context(), agent.Event{Seq: 1, Type: agent.ToolCompleted, Images: []tool.Content{image}}))
	if got := events(t, s, "a")[0].Images; len(got) != 1 || got[0].MIMEType != image.MIMEType || !slices.Equal(got[0].Data, image.Data) {
		t.Errorf("got %+v", got)
	}
}

func TestEventsArePaged(t *testing.T) {
	s := open(t, place(t))
	create(t, s, "a")
	must(t, drive(t, s, "a").Append(t.Context(), used(1), used(2), used(3), used(4)))
	for _, c := range []struct {
		after int64
		limit int
		want  []int64
	}{{0, 2, []int64{1, 2}}, {2, 9, []int64{3, 4}}, {4, 9, nil}, {0, 0, nil}, {0, -1, nil}} {
		page, err := s.Events(t.Context(), "a", c.after, c.limit)
		must(t, err)
		if !slices.EqualFunc(page, c.want, func(e agent.Event, seq int64) bool { return e.Seq == seq }) {
			t.Errorf("%+v: got %+v", c, page)
		}
	}
}

func TestARefusedAppendStoresNothing(t *testing.T) {
	s := open(t, place(t))
	create(t, s, "a")
	d := drive(t, s, "a")
	must(t, d.Append(t.Context(), used(1)))
	for want, batch := range map[string][]agent.Event{
		"event 1 cannot follow event 1": {used(1)},
		"event 3 cannot follow event 1": {used(3)},
		"event 4 cannot follow event 2": {used(2), used(4)},
		"event 3 cannot be stored":      {used(2), {Seq: 3, Input: []byte("{")}},
	} {
		testkit.Contains(t, fmt.Sprint(d.Append(t.Context(), batch...)), want)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := d.Append(cancelled, used(2)); !errors.Is(err, context.Canceled) {
		t.Errorf("once cancelled: %v", err)
	}
	d.Release()
	testkit.Contains(t, fmt.Sprint(d.Append(t.Context(), used(2))), "released")
	if c, n := get(t, s, "a"), len(events(t, s, "a")); c.Seq != 1 || c.Usage.Input != 1 || n != 1 {
		t.Errorf("%d events, and %+v", n, c)
	}
}

func TestListIsByWorkspaceAndTheLastChangedFirst(t *testing.T) {
	s := open(t, place(t))
	for _, id := range []string{"a", "b", "c"} {
		create(t, s, id)
	}
	must(t, s.Create(t.Context(), agent.Conversation{ID: "d", Workspace: "/repo/inner"}))
	must(t, drive(t, s, "b").Append(t.Context(), used(1), used(2), used(3)))
	must(t, drive(t, s, "d").Append(t.Context(), used(1), used(2)))
	must(t, drive(t, s, "a").Append(t.Context(), used(1)))
	for workspace, want := range map[string]string{"": "bdac", "/repo": "bac", "/repo/inner": "d", "/%": ""} {
		list, err := s.List(t.Context(), workspace)
		must(t, err)
		got := ""
		for _, c := range list {
			got += c.ID
		}
		if got != want {
			t.Errorf("in %q: got %q, want %q", workspace, got, want)
		}
	}
}

func TestCreateNeedsANewID(t *testing.T) {
	s := open(t, place(t))
	create(t, s, "a")
	for id, want := range map[string]string{"a": `already a conversation "a"`, "": "needs an id"} {
		testkit.Contains(t, fmt.Sprint(s.Create(t.Context(), agent.Conversation{ID: id, Workspace: "/other"})), want)
	}
	if c := get(t, s, "a"); c.Workspace != "/repo" {
		t.Errorf("it has moved to %s", c.Workspace)
	}
}

func TestDeleteRemovesOneConversationAndItsEvents(t *testing.T) {
	s, ctx := open(t, place(t)), t.Context()
	for _, id := range []string{"a", "b"} {
		create(t, s, id)
		d := drive(t, s, id)
		must(t, d.Append(ctx, used(1)))
		d.Release()
	}
	must(t, s.Delete(ctx, "a"))
	_, getErr := s.Get(ctx, "a")
	_, eventsErr := s.Events(ctx, "a", 0, 9)
	_, driveErr := s.Drive(ctx, "a")
	for i, err := range []error{getErr, eventsErr, driveErr, s.Delete(ctx, "a")} {
		if !errors.Is(err, agent.ErrNotFound) {
			t.Errorf("call %d: %v", i+1, err)
		}
	}
	create(t, s, "a")
	if a, b := events(t, s, "a"), events(t, s, "b"); len(a) != 0 || len(b) != 1 {
		t.Errorf("left: %+v and %+v", a, b)
	}
}
