package ship

import (
	"bytes"
	"errors"
	"fmt"
	"mime"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/ident"
	"github.com/basisd/basisd/internal/text/plain"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	logs "go.opentelemetry.io/proto/otlp/logs/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// Two of Decode's errors.
var (
	ErrContentType = errors.New("the content type must be " + Protobuf + " or " + JSON)
	ErrTooLarge    = errors.New("the request is too large")
)

// Decode reads a request, all of it or none. A collector on the way may have merged, split and reordered
// what was sent, so there is a Batch for each resource, and its lines are in no certain order.
func Decode(contentType string, body []byte) ([]Batch, error) {
	request, err := unmarshal(contentType, body)
	if err != nil {
		return nil, err
	}
	if len(request.ResourceLogs) > maxResources {
		return nil, fmt.Errorf("%w: it has over %d resources", ErrTooLarge, maxResources)
	}
	var batches []Batch
	records := 0
	for i, resource := range request.ResourceLogs {
		b, err := batchOf(resource.GetResource().GetAttributes())
		if err != nil {
			return nil, fmt.Errorf("resource %d: %w", i+1, err)
		}
		for _, scope := range resource.GetScopeLogs() {
			for _, record := range scope.GetLogRecords() {
				if records++; records > MaxLines {
					return nil, fmt.Errorf("%w: it has over %d log records", ErrTooLarge, MaxLines)
				}
				if err := b.add(record); err != nil {
					return nil, fmt.Errorf("log record %d: %w", records, err)
				}
			}
		}
		batches = append(batches, b)
	}
	return batches, nil
}

func unmarshal(contentType string, body []byte) (*logs.LogsData, error) {
	var (
		request = new(logs.LogsData)
		left    = budget(maxParts)
		err     error
	)
	switch kind, _, _ := mime.ParseMediaType(contentType); {
	case kind != Protobuf && kind != JSON:
		return nil, fmt.Errorf("%w, not %.100q", ErrContentType, contentType)
	case len(body) > MaxBytes:
		return nil, fmt.Errorf("%w: it has over %d MiB", ErrTooLarge, MaxBytes>>20)
	case kind == Protobuf && left.coversProtobuf(body, request.ProtoReflect().Descriptor(), maxDepth):
		err = proto.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: maxDepth}.Unmarshal(body, request)
	case kind == JSON && left.coversJSON(body):
		err = protojson.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: maxDepth}.Unmarshal(body, request)
	default:
		return nil, fmt.Errorf("%w: it has over %d records, attributes and other parts", ErrTooLarge, maxParts)
	}
	if err != nil {
		return nil, fmt.Errorf("the request is not OTLP logs: %s", plain.Cut(err.Error(), 200))
	}
	return request, nil
}

func batchOf(list []*common.KeyValue) (Batch, error) {
	b := Batch{Machine: lookUp(list, machineKey), Version: lookUp(list, versionKey)}
	b.Host, b.User = lookUp(list, hostKey), lookUp(list, userKey)
	if !ident.Valid(b.Machine) {
		return b, fmt.Errorf("%s is %.40q, not 20 hex digits: only what `basisd log ship` sends is taken here", machineKey, b.Machine)
	}
	for _, key := range []string{hostKey, userKey, versionKey} {
		if name := lookUp(list, key); len(name) > maxName || plain.Line(name) != name {
			return b, fmt.Errorf("%s is not plain text of at most %d bytes", key, maxName)
		}
	}
	return b, nil
}

func (b *Batch) add(record *logs.LogRecord) error {
	day := lookUp(record.GetAttributes(), dayKey)
	if !audit.IsDay(day) {
		return fmt.Errorf("%s is %.40q, not a date like 2026-01-31", dayKey, day)
	}
	if what := lookUp(record.GetAttributes(), findingKey); what != "" {
		b.Findings = append(b.Findings, Finding{day, plain.Cut(what, maxFinding)})
		return nil
	}
	line, err := lineOf(day, record)
	b.Lines = append(b.Lines, line)
	return err
}

func lineOf(day string, record *logs.LogRecord) (none audit.Line, _ error) {
	at, err := audit.ParsePosition(lookUp(record.GetAttributes(), atKey))
	if err != nil {
		return none, fmt.Errorf("%s: %w", atKey, err)
	}
	if at.Offset == 0 && at != (audit.Position{}) {
		return none, fmt.Errorf("%s is the start of a day, but its hash is not zero", atKey)
	}
	var text []byte
	switch body := record.GetBody().GetValue().(type) {
	case *common.AnyValue_StringValue:
		text = []byte(body.StringValue)
	case *common.AnyValue_BytesValue:
		text = body.BytesValue
	default:
		return none, errors.New("its body is neither a string nor bytes: a collector on the way must leave the body as it is")
	}
	if bytes.IndexByte(text, '\n') >= 0 {
		return none, errors.New("its body has a newline, so it is not one line of a log")
	}
	return audit.NewLine(day, at, append(text, '\n')), nil
}

func lookUp(list []*common.KeyValue, key string) string {
	for _, attribute := range list {
		if attribute.GetKey() == key {
			return attribute.GetValue().GetStringValue()
		}
	}
	return ""
}
