package ship

import (
	"bytes"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/basisd/basisd/internal/store/audit"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	logs "go.opentelemetry.io/proto/otlp/logs/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	"google.golang.org/protobuf/proto"
)

// Encode returns the body of a request, as Protobuf. LogsData is the same on the wire as ExportLogsServiceRequest, and needs no gRPC.
func Encode(b Batch) ([]byte, error) { return proto.Marshal(request(b)) }

func request(b Batch) *logs.LogsData {
	scope, now := &logs.ScopeLogs{Scope: &common.InstrumentationScope{Name: "basisd.audit"}}, time.Now()
	for _, line := range b.Lines {
		scope.LogRecords = append(scope.LogRecords, logRecord(line, now))
	}
	for _, f := range b.Findings {
		scope.LogRecords = append(scope.LogRecords, findingRecord(f, now))
	}
	self := attributes("service.name", "basisd", versionKey, b.Version, hostKey, b.Host, userKey, b.User, machineKey, b.Machine)
	return &logs.LogsData{ResourceLogs: []*logs.ResourceLogs{
		{Resource: &resource.Resource{Attributes: self}, ScopeLogs: []*logs.ScopeLogs{scope}},
	}}
}

func logRecord(line audit.Line, now time.Time) *logs.LogRecord {
	out := &logs.LogRecord{
		ObservedTimeUnixNano: uint64(now.UnixNano()),
		SeverityNumber:       logs.SeverityNumber_SEVERITY_NUMBER_INFO,
		SeverityText:         "INFO",
		Attributes:           attributes(dayKey, line.Day, atKey, line.At.String()),
	}
	if text := bytes.TrimSuffix(line.Text, []byte("\n")); utf8.Valid(text) {
		out.Body = stringValue(string(text))
	} else {
		out.Body = &common.AnyValue{Value: &common.AnyValue_BytesValue{BytesValue: text}}
	}
	r := audit.Decode(line.Text)
	if out.EventName = eventName(r); r == nil || r.Decision == "deny" || r.Outcome == "denied" || r.Refused {
		out.SeverityNumber, out.SeverityText = logs.SeverityNumber_SEVERITY_NUMBER_WARN, "WARN"
	}
	if r == nil {
		return out
	}
	if r.Time.Unix() > 0 { // an outcome has no time of its own
		out.TimeUnixNano = uint64(r.Time.UnixNano())
	}
	out.Attributes = append(out.Attributes, attributes(
		"gen_ai.tool.call.id", r.ID, "gen_ai.agent.name", r.Agent, "gen_ai.tool.name", r.Tool, "gen_ai.conversation.id", r.Session,
		"basisd.decision", r.Decision, "basisd.outcome", r.Outcome, "basisd.ref", r.Ref, "basisd.ran", r.Ran)...)
	return out
}

func findingRecord(f Finding, now time.Time) *logs.LogRecord {
	return &logs.LogRecord{
		ObservedTimeUnixNano: uint64(now.UnixNano()),
		SeverityNumber:       logs.SeverityNumber_SEVERITY_NUMBER_WARN,
		SeverityText:         "WARN",
		EventName:            "basisd.log.finding",
		Body:                 stringValue(f.String()),
		Attributes:           attributes(dayKey, f.Day, findingKey, f.What),
	}
}

func eventName(r *audit.Record) string {
	switch {
	case r == nil:
		return "basisd.log.torn"
	case r.Waiting:
		return "basisd.call.waiting"
	case r.Begins():
		return "basisd.call.decision"
	case r.ID != "":
		return "basisd.call.outcome"
	}
	return "basisd.call.report"
}

// attributes takes keys and values in turn, and leaves out those with no value.
func attributes(pairs ...string) (list []*common.KeyValue) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			list = append(list, &common.KeyValue{Key: pair[0], Value: stringValue(pair[1])})
		}
	}
	return list
}

func stringValue(s string) *common.AnyValue {
	return &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: s}}
}
