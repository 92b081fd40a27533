package host_test

import (
	"testing"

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
