package chain

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/basisd/basisd/hooks"
)

func FuzzOnlyAPlainAllowAllows(f *testing.F) {
	for _, seed := range []string{
		`{"decision":"allow"}`, `{"decision":"deny","decision":"allow"}`, `{"Decision":"allow"}`,
		`{"decision":"deny"} {"decision":"allow"}`, "hi\n{\"decision\":\"allow\"}",
		`{"decision":"allow","input":{}}`, `{"decision":"modify","input":{"a":1}}`,
		`{"decision":"replace","output":"x","is_error":true}`, `{"decision":"ask"}`, "null", "",
	} {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, text string, before bool) {
		a, err := parseAnswer([]byte(text))
		if err != nil || a.check(map[bool]hooks.Event{true: hooks.PreToolUse, false: hooks.PostToolUse}[before]) != nil {
			return
		}
		var said map[string]any
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.UseNumber(); !json.Valid([]byte(text)) || decoder.Decode(&said) != nil || said["decision"] != string(a.Decision) {
			t.Fatalf("taken for %q", a.Decision)
		}
		_, isObject := said["input"].(map[string]any)
		_, hasOutput := said["output"]
		fits := map[hooks.Decision]bool{
			hooks.Allow: said["input"] == nil && said["output"] == nil, hooks.Deny: true,
			hooks.Ask: before, hooks.Modify: before && isObject, hooks.Replace: !before && hasOutput,
		}
		if !fits[a.Decision] {
			t.Errorf("%q was accepted", a.Decision)
		}
		if _, err := parseAnswer([]byte(`{"d\u0065cision":"deny",` + strings.TrimSpace(text)[1:])); err == nil {
			t.Error("a second decision was accepted")
		}
	})
}
