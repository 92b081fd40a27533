package acp

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

// A request that is neither passed on nor answered would leave an editor waiting.
func FuzzNoRequestIsDropped(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize"}`, "\uFEFF{\"id\":\"a\",\"method\":7}\r", `{"method":"session/cancel","params":[]}`,
		`{"id":1,"result":{}}`, `[{"id":1,"method":"a"}]`, `{"id":1,"method":"a"`, "{}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "\n") {
			return
		}
		s := &server{life: t.Context(), started: make(chan struct{})}
		close(s.started)
		var toSDK, toClient bytes.Buffer
		s.forward(strings.NewReader(line), &toSDK, &toClient)

		out := toSDK.String() + toClient.String()
		if out != "" && (!json.Valid([]byte(out)) || strings.Count(out, "\n") != 1) {
			t.Fatalf("passed on %q, and answered %q", &toSDK, &toClient)
		}
		var sent map[string]any
		line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF"))
		if err := json.Unmarshal([]byte(line), &sent); out == "" && line != "" &&
			(!json.Valid([]byte(line)) || err == nil && sent["id"] != nil && strings.Count(strings.ToLower(line), "id") == 1) {
			t.Error("nothing came of it")
		}
	})
}
