package cli

import (
	"errors"
	"io"
	"os"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestTheEndOfInputIsNoAnswer(t *testing.T) {
	for typed, want := range map[string]error{"": host.ErrNobodyToAsk, "\n": nil, "n\n": nil} {
		keyboard, w, err := os.Pipe()
		testkit.Must(t, err)
		_, err = w.WriteString(typed)
		testkit.Must(t, err, w.Close())
		a := app{stderr: io.Discard}
		if yes, err := a.yesOrNo(t.Context(), keyboard, "Allow it?"); yes || !errors.Is(err, want) {
			t.Errorf("after %q: %t, %v", typed, yes, err)
		}
		testkit.Must(t, keyboard.Close())
	}
}
