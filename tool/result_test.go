package tool_test

import (
	"testing"

	"github.com/basisd/basisd/tool"
)

func TestTextLeavesOutOnlyWhatItRepeats(t *testing.T) {
	for _, c := range []struct {
		text, structured string
		repeated         bool
	}{
		{`{"a":1}`, `{"a":1}`, true},
		{"{\n  \"a\": [1, \"b c\"]\n}\n", `{"a":[1,"b c"]}`, true},
		{"hello\n", `{"content": "hello\n"}`, true},
		{"[1, 2]", `{"result":[1,2]}`, true},
		{"hello", `{"content":"hello, secret"}`, false},
		{"hello", `{"secret":"hello"}`, false},
		{"hello", `{"content":"hello","more":"secret"}`, false},
		{"hello", `{"content":"secret","content":"hello"}`, false},
		{`{"a":9007199254740992}`, `{"a":9007199254740993}`, false},
		{`{"a":"\u0073ecret"}`, `{"a":"secret"}`, false},
		{"", `{"result":null}`, false},
		{"hello", `{broken`, false},
	} {
		r, want := tool.Text(c.text), c.text
		if r.Structured = []byte(c.structured); !c.repeated {
			want += "\n" + c.structured
		}
		if got := r.Text(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
