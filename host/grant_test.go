package host_test

import (
	"context"
	"slices"
	"testing"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/test/testkit"
)

const grantsListing = "schema: 1\nhooks: [{name: g, tools: [list_files], when: 'true', decision: grant}]"

func TestCopyGrantsNothingOfItsOwn(t *testing.T) {
	c := newCopy(t, sandbox.None, "-- .basis/hooks.yaml --\n"+grantsListing).open()
	c.Want(host.OK, "list_files", "")
	testkit.Contains(t, c.Audit()[0].Steps[0].Reason, "it grants nothing")
}

func TestAGrantSkipsARunsConfirmation(t *testing.T) {
	b := hosttest.New(t, "-- a --\n-- .basis/hooks.yaml --\n"+grantsListing)
	m := hosttest.Replying(hosttest.Calls(`list_files {}`), hosttest.Calls(`read_file {"path":"a"}`), "done")
	m.Known = []model.Info{{ID: "any"}}
	b.Runtime = b.Runtime.WithProvider(m)
	w, err := b.Builder.WithRuntimeBuilder(b.Runtime).Open(t.Context())
	testkit.Must(t, err)
	defer w.Close()
	var asked []string
	s, err := w.Prepare(host.RunOptions{
		Confirm: func(host.ToolInfo) bool { return true },
		Approver: func(_ context.Context, a host.Approval) (bool, error) {
			asked = append(asked, a.Tool)
			return true, nil
		},
	})
	testkit.Must(t, err)
	_, err = s.Send(t.Context(), "Go", func(agent.Event) {})
	if testkit.Must(t, err); !slices.Equal(asked, []string{"read_file"}) || b.Audit()[0].Outcome != "ok" {
		t.Errorf("asked about %q, and logged %+v", asked, b.Audit())
	}
}
