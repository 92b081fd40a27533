package host_test

import (
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestCopyMasksOnlyItsOwnValues(t *testing.T) {
	c := newCopy(t, sandbox.None, "-- .basis/hooks.yaml --\nschema: 1\nhooks: [{name: mask, redact: true}]\n"+
		"-- .env --\nTOKEN=its-own-value\n-- guesses --\nits-own-value the-operators\n")
	testkit.Write(t, c.Top, "-- outside/.env --\nTOKEN=the-operators\n")
	c.link(".env.local", c.Top+"/outside/.env")
	c.open().Want(host.OK, "read_file", `{"path":"guesses"}`, "[redacted:TOKEN] the-operators")
}
