package guard

import (
	"os"
	"testing"

	"github.com/basisd/basisd/internal/agents"
)

func TestARefCannotBeWorkedOutOnAnotherMachine(t *testing.T) {
	r := &agents.Request{Agent: &agents.Agent{Name: "gemini"}, Session: "s"}
	ref := func(dataDir, password string) string {
		t.Setenv("BASIS_DATA_DIR", dataDir)
		salts.Clear()
		return call{}.ref(r, []byte(`{"password":"`+password+`"}`))
	}
	here := t.TempDir()
	if first := ref(here, "a"); first != ref(here, "a") || first == ref(here, "b") {
		t.Error("it does not tell one call from another")
	} else if first == ref(t.TempDir(), "a") {
		t.Error("a guess at the input can be checked against it")
	}
	unwritable := t.TempDir()
	if err := os.WriteFile(unwritable+"/recent", nil, 0o600); err != nil || ref(unwritable, "a") != ref(unwritable, "b") {
		t.Error("with no salt it still depends on the input", err)
	}
}
