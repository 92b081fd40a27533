package chain_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/tool"
)

func TestAMaskingHookSeesTheTextInABlob(t *testing.T) {
	mask := func(_ context.Context, r hooks.Request) (hooks.Answer, error) {
		if !strings.Contains(string(r.Output), "hunter2") {
			return hooks.Answer{Decision: hooks.Allow}, nil
		}
		return hooks.Answer{Decision: hooks.Replace, Output: []byte(`"masked"`)}, nil
	}
	b := hosttest.New(t, "")
	b.Builder = b.Builder.
		WithRuntimeBuilder(b.Runtime.WithInterceptor(hooks.Interceptor{Name: "mask", Event: hooks.PostToolUse, Func: mask})).
		WithTool(tool.Func("decode", "d", func(_ context.Context, _ tool.Call, in struct{ Block string }) (tool.Result, error) {
			result := tool.Result{Content: make([]tool.Content, 1)}
			return result, json.Unmarshal([]byte(in.Block), &result.Content[0])
		}))
	b.Open()
	const resource = `{"type": "resource", "resource": {"uri": "file:///a", "mimeType": %q, "blob": %q}}`
	for _, c := range []struct{ block, mimeType, data, want string }{
		{resource, "application/json", `{"password": "hunter2"}`, "masked"},
		{resource, "application/ld+json; charset=latin1", "\"caf\xe9 hunter2\"", "masked"},
		{resource, "application/octet-stream", "PASSWORD=hunter2", "masked"},
		{`{"type": "resource", "resource": {"text": "a", "mimeType": %q, "blob": %q}}`, "", "hunter2", "masked"},
		{`{"type": "image", "mimeType": %q, "data": %q}`, "image/svg+xml", "<svg>hunter2</svg>", "masked"},
		{resource, "application/zip", "PK\x03\x04\x00\xff", "file:///a\n[resource: application/zip, 6 bytes]"},
	} {
		block := fmt.Sprintf(c.block, c.mimeType, base64.StdEncoding.EncodeToString([]byte(c.data)))
		if got := b.Want(host.OK, "decode", fmt.Sprintf(`{"Block": %q}`, block)); got != c.want {
			t.Errorf("%s: the caller reads %q", block, got)
		}
	}
}
