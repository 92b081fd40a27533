package console

import "testing"

func TestACommandReadsAsItRan(t *testing.T) {
	const output = `{"exit_code":3,"stdout":"a\nb\n","stderr":"oh"}`
	for got, want := range map[string]string{
		readable("execute", output):                                  "a\nb\n[stderr]\noh\n[exit code 3]",
		readable("other", output):                                    output,
		readable("execute", "redacted"):                              "redacted",
		gist([]byte(`{"argv": ["sh", "-c", "echo a; exit 3", ""]}`)): `sh -c "echo a; exit 3" ""`,
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if code := exitCode("execute", output); code != 3 {
		t.Errorf("the exit code is %d", code)
	}
}
