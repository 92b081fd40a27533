//go:build interop && collector

package interop

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/ship"
	"github.com/basisd/basisd/internal/test/testkit"
)

const collectorConfig = `-- config.yaml --
receivers: {otlp: {protocols: {http: {endpoint: "%s"}}}}
exporters: {file: {path: received.json, append: true, flush_interval: 20ms}}
service:
  telemetry: {metrics: {level: none}}
  pipelines: {logs: {receivers: [otlp], exporters: [file]}}
`

// The collector writes what it gets as OTLP's JSON, so this also shows that Decode reads what a collector passes on.
func TestShippingToTheOpenTelemetryCollector(t *testing.T) {
	u := newUser(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := free.Addr().String()
	testkit.Write(t, u.home, fmt.Sprintf(collectorConfig, address))
	collector := u.command(t, ours(t, "../../../bin/collector"), "--config", "config.yaml")
	said, err := os.Create(filepath.Join(u.home, "said"))
	must(t, err, free.Close())
	defer said.Close()
	collector.Stderr = said
	must(t, collector.Start())
	defer func() { _, _ = collector.Process.Kill(), collector.Wait() }()
	testkit.Eventually(t, "it listens", func() bool { return strings.Contains(testkit.Read(said.Name()), "Everything is ready") })

	repo := u.repository(t, "-- .basis/hooks.yaml --\nschema: 1\nhooks: [{name: mask, redact: true, patterns: ['tok_\\w+']}]\n")
	logDir := audit.Dir(filepath.Join(u.home, ".local/share/basisd"))
	testkit.Write(t, logDir, "-- retention --\n1000000h\n-- 2026-01-31.jsonl --\ntorn \xc3\n\n")
	for _, setting := range []string{"PROTOCOL=http/protobuf", "PROTOCOL=http/json", "COMPRESSION=gzip"} {
		u.basisd(t, "call", "execute", `{"argv": ["echo", "zoë <&> tok_4f9a"]}`, "-C", repo)
		for range 2 { // the second has nothing to send
			cmd := u.command(t, filepath.Join(installed, "basisd"), "log", "ship")
			cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+address, "OTEL_EXPORTER_OTLP_"+setting)
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", setting, err, output)
			}
		}
	}

	var received string
	testkit.Eventually(t, "the last outcome is written", func() bool {
		received = testkit.Read(u.home, "received.json")
		return strings.Count(received, `"eventName":"basisd.call.outcome"`) == 3 && strings.HasSuffix(received, "\n")
	})
	testkit.Contains(t, received, `"key":"gen_ai.tool.name","value":{"stringValue":"execute"}`, "[redacted:pattern]")
	if strings.Contains(received, "tok_4f9a") {
		t.Error("the secret arrived")
	}
	var got, want strings.Builder
	for request := range strings.Lines(received) {
		batches, err := ship.Decode(ship.JSON, []byte(request))
		must(t, err)
		for _, line := range batches[0].Lines {
			fmt.Fprintf(&got, "%s %s %q\n", line.Day, line.End, line.Text)
		}
	}
	days, err := audit.Days(logDir)
	must(t, err)
	for _, day := range days {
		for line := range audit.Follow(logDir, day, audit.Cursor{}) {
			fmt.Fprintf(&want, "%s %s %q\n", line.Day, line.End, line.Text)
		}
	}
	if got.String() != want.String() {
		t.Errorf("the collector has\n%s\nand the log\n%s", &got, &want)
	}
}
