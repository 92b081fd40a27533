package cli_test

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
	collect "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// collector keeps what it is sent over OTLP.
type collector struct {
	env   string // that points basisd at it
	mu    sync.Mutex
	raw   []byte
	about string // the path, the key and the resource
	spans []*otlp.Span
}

func newCollector(t *testing.T) *collector {
	c := &collector{}
	c.env = endpointOf(t, func(_ http.ResponseWriter, r *http.Request) {
		var batch collect.ExportTraceServiceRequest
		body, _ := io.ReadAll(r.Body)
		if err := proto.Unmarshal(body, &batch); err != nil {
			t.Error(err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.raw = append(c.raw, body...)
		for _, resource := range batch.ResourceSpans {
			c.about = fmt.Sprint(r.URL.Path, " ", r.Header.Get("Key"), worded(resource.Resource.Attributes))
			for _, scope := range resource.ScopeSpans {
				c.spans = append(c.spans, scope.Spans...)
			}
		}
	})
	return c
}

func endpointOf(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return "OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL
}

func worded(attributes []*common.KeyValue) (text string) {
	for _, a := range attributes {
		value := a.Value
		if list := value.GetArrayValue(); list != nil {
			value = list.Values[0]
		}
		text += fmt.Sprintf(" %s=%s", a.Key, cmp.Or(value.GetStringValue(), fmt.Sprint(value.GetIntValue())))
	}
	return text
}

// want checks the tree of spans beneath a parent, which is "" for the roots. It returns their attributes, a span to a line.
func (c *collector) want(t *testing.T, parent, tree string) (attributes string) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	slices.SortFunc(c.spans, func(a, b *otlp.Span) int { return cmp.Compare(a.StartTimeUnixNano, b.StartTimeUnixNano) })
	got := "\n"
	var walk func(parent, indent string)
	walk = func(parent, indent string) {
		for _, s := range c.spans {
			if hex.EncodeToString(s.ParentSpanId) != parent {
				continue
			}
			if got += indent + s.Name; s.Status.GetCode() == otlp.Status_STATUS_CODE_ERROR {
				got += " !"
			}
			got += "\n"
			attributes += fmt.Sprintf("%x %s:%s\n", s.TraceId, s.Name, worded(s.Attributes))
			walk(hex.EncodeToString(s.SpanId), indent+"  ")
		}
	}
	if walk(parent, ""); got != tree {
		t.Errorf("the spans are:%swant:%s", got, tree)
	}
	if bytes.Contains(c.raw, []byte("PRIVATE")) || bytes.Contains(c.raw, []byte(modeltest.Key)) {
		t.Errorf("something private was sent: %q", c.raw)
	}
	return attributes
}

const tracedFiles = `
-- PRIVATE.txt --
PRIVATE text
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: no-env, tools: [read_file], when: '".env" in reads', reason: PRIVATE reason}
  - {name: ask, tools: [write_file, execute], when: 'true', decision: ask, reason: PRIVATE question}
  - {name: after, tools: [read_file], event: post_tool_use, on_failure: allow, command: [sh, -c, 'echo PRIVATE >&2; exit 1']}
`

func TestARunIsATreeOfSpans(t *testing.T) {
	t.Parallel()
	c := newCollector(t)
	m, _ := withModel(t, "anthropic", tracedFiles, modeltest.Reply{Status: 429, RetryAfter: "0.01"},
		uses("read_file", `{"path": "PRIVATE.txt"}`), uses("spawn", `{"task": "PRIVATE task"}`),
		uses("read_file", `{"path": ".env"}`), modeltest.Reply{Text: "PRIVATE"},
		uses("write_file", `{"path": "a", "content": "PRIVATE"}`), uses("PRIVATE_tool", "{}"), modeltest.Reply{Text: "PRIVATE answer"})
	m.Env = append(m.Env, c.env, "OTEL_SERVICE_NAME=mine", "OTEL_RESOURCE_ATTRIBUTES=team=tools",
		"OTEL_EXPORTER_OTLP_HEADERS=key=open%20up")
	m.run(0, "", "run", "--model", modeltest.AnthropicOlder, "PRIVATE prompt")
	attributes := c.want(t, "", strings.ReplaceAll(`
invoke_agent
  chat MODEL !
  chat MODEL
  execute_tool read_file
    hook no-env
    tool read_file
    hook after !
  chat MODEL
  execute_tool spawn
    tool spawn
      invoke_agent
        chat MODEL
        execute_tool read_file !
          hook no-env
        chat MODEL
  chat MODEL
  execute_tool write_file !
    hook ask
    approval
  chat MODEL
  execute_tool !
  chat MODEL
`, "MODEL", modeltest.AnthropicOlder))
	testkit.Contains(t, c.about, "/v1/traces open up", "service.name=mine", "team=tools")
	run := m.session()
	testkit.Contains(t, attributes, "gen_ai.operation.name=invoke_agent gen_ai.provider.name=anthropic gen_ai.request.model="+
		modeltest.AnthropicOlder+" gen_ai.conversation.id="+run.ID,
		fmt.Sprintf("basisd.outcome=ok gen_ai.usage.input_tokens=%d gen_ai.usage.output_tokens=%d ",
			run.Usage.Total()-run.Usage.Output, run.Usage.Output),
		"error.type=429", "finish_reasons=tool_call", "finish_reasons=stop", "basisd.subagent=1", "error.type=unknown",
		"basisd.caller=basisd/1 basisd.outcome=denied error.type=denied basisd.decision=deny basisd.decided_by=no-env")
}

func TestAnAgentsOwnCallIsJudged(t *testing.T) {
	t.Parallel()
	c := newCollector(t)
	m := newMachine(t, tracedFiles, c.env)
	m.run(0,
		fmt.Sprintf(`{"hook_event_name": "PreToolUse", "cwd": %q, "tool_name": "Bash", "tool_input": {"command": "ls PRIVATE"}}`, m.Dir),
		"hook", "claude")
	testkit.Contains(t, c.want(t, "", "\njudge Bash\n  hook ask\n")+c.about,
		"basisd.caller=claude basisd.decision=ask", "service.name=basisd")
}

func TestTheAPITakesUpACallersTrace(t *testing.T) {
	t.Parallel()
	const trace, parent = "11111111111111111111111111111111", "2222222222222222"
	c := newCollector(t)
	m := newMachine(t, "-- a --", c.env)
	h := m.host("dev")
	const sessions = "/v1/tenants/dev/sessions"
	url := h.url + sessions + "/" + h.made(sessions, fmt.Sprintf(`{"workspace": %q}`, m.Dir), "session_id") + "/tools/list_files"
	for _, header := range []string{"00-" + trace + "-" + parent + "-01", "PRIVATE"} {
		r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader("{}"))
		must(t, err)
		r.Header.Set("Traceparent", header)
		response, err := http.DefaultClient.Do(r)
		must(t, err)
		must(t, response.Body.Close())
	}
	must(t, h.Process.Signal(syscall.SIGTERM))
	must(t, h.Wait())
	const tree = "\nexecute_tool list_files\n  tool list_files\n"
	testkit.Contains(t, c.want(t, parent, tree), trace+" tool list_files")
	c.want(t, "", tree)
}

func TestTracingNeverFailsACommand(t *testing.T) {
	t.Parallel()
	c := newCollector(t)
	silent := endpointOf(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	for env, warning := range map[string]string{
		c.env + " OTEL_SDK_DISABLED=true":                                                  "",
		c.env + " OTEL_TRACES_SAMPLER=always_off":                                          "",
		c.env + " OTEL_EXPORTER_OTLP_PROTOCOL=grpc":                                        "HTTP only, not gRPC",
		silent + " OTEL_EXPORTER_OTLP_TIMEOUT=600000 OTEL_BSP_EXPORT_TIMEOUT=600000":       "did not take the last spans",
		endpointOf(t, http.NotFound) + " OTEL_EXPORTER_OTLP_HEADERS=Authorization:PRIVATE": "could not parse headers",
	} {
		out, notes := newMachine(t, "-- a --\nhello", strings.Fields(env)...).run(0, "", "call", "read_file", `{"path": "a"}`)
		if !strings.Contains(out, "hello") || !strings.Contains(notes, warning) || warning == "" && notes != "" ||
			strings.Contains(notes, "PRIVATE") {
			t.Errorf("with %s it printed %q and %q", env, out, notes)
		}
	}
	c.want(t, "", "\n")
}
