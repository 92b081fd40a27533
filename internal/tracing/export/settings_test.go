package export

import (
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/hashicorp/go-hclog"
	"go.opentelemetry.io/otel"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestWhereSpansGo(t *testing.T) {
	const base, traces = "OTEL_EXPORTER_OTLP_ENDPOINT=", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="
	for _, c := range []struct{ env, url, complaint string }{
		{"", "", ""},
		{"OTEL_SERVICE_NAME=x OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "", ""},
		{"OTEL_TRACES_EXPORTER=console,OTLP", "http://localhost:4318/v1/traces", ""},
		{base + "https://c.test/otel/", "https://c.test/otel/v1/traces", ""},
		{base + "http://a.test " + traces + "http://b.test", "http://b.test/", ""},
		{base + "http://c.test OTEL_SDK_DISABLED=TRUE", "", ""},
		{base + "http://c.test OTEL_SDK_DISABLED=false OTEL_TRACES_EXPORTER=", "http://c.test/v1/traces", ""},
		{base + "http://c.test OTEL_TRACES_EXPORTER=none", "", ""},
		{base + "http://c.test OTEL_TRACES_EXPORTER=zipkin", "", "only otlp"},
		{base + "http://c.test OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "", "not gRPC"},
		{base + "http://c.test OTEL_EXPORTER_OTLP_PROTOCOL=grpc OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/json",
			"http://c.test/v1/traces", ""},
		{traces + "c.test:4317", "", "TRACES_ENDPOINT is not an http"},
	} {
		t.Run(c.env, func(t *testing.T) {
			for pair := range strings.FieldsSeq(c.env) {
				name, value, _ := strings.Cut(pair, "=")
				t.Setenv(name, value)
			}
			if url, err := destination(); url != c.url || (err == nil) != (c.complaint == "") ||
				!strings.Contains(fmt.Sprint(err), c.complaint) {
				t.Errorf("got %q, %v", url, err)
			}
		})
	}
}

func TestNothingIsSetUpUnasked(t *testing.T) {
	before, running := otel.GetTracerProvider(), goleak.IgnoreCurrent()
	defer Start("1", hclog.NewNullLogger())()
	goleak.VerifyNone(t, running)
	if otel.GetTracerProvider() != before {
		t.Error("a provider was set")
	}
}
