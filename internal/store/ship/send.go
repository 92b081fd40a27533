package ship

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/text/plain"
	service "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

const (
	maxAnswer     = 64 << 10
	maxRetryAfter = time.Hour
)

// refusal is an answer that does not accept a batch.
type refusal struct {
	message    string
	status     int
	retryAfter time.Duration
}

func (r *refusal) Error() string { return r.message }

// receipt is an answer that does, perhaps with a complaint.
type receipt struct {
	rejected  int
	complaint string
}

func (e *Endpoint) send(ctx context.Context, b Batch) (receipt, error) {
	req, err := e.post(ctx, b)
	if err != nil {
		return receipt{}, err
	}
	var body []byte
	answer, err := e.client.Do(req)
	if err == nil {
		defer answer.Body.Close()
		body, err = io.ReadAll(io.LimitReader(answer.Body, maxAnswer))
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		return receipt{}, fmt.Errorf("no answer from %s: %s", e, e.shown(err.Error()))
	}
	kind, _, _ := mime.ParseMediaType(answer.Header.Get("Content-Type"))
	if answer.StatusCode/100 != 2 || kind == "text/html" { // such as a hotel's login page
		return receipt{}, e.refusal(answer, kind, body)
	}
	var response service.ExportLogsServiceResponse
	if kind == JSON {
		_ = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(body, &response)
	} else {
		_ = proto.Unmarshal(body, &response) // the status has accepted it, and not every receiver answers as it should
	}
	partly := response.GetPartialSuccess()
	return receipt{int(min(max(partly.GetRejectedLogRecords(), 0), int64(len(b.Lines)))), e.shown(partly.GetErrorMessage())}, nil
}

func (e *Endpoint) post(ctx context.Context, b Batch) (*http.Request, error) {
	marshal, header := proto.Marshal, e.header.Clone()
	header.Set("User-Agent", "basisd/"+b.Version)
	if header.Set("Content-Type", Protobuf); e.json {
		marshal = protojson.MarshalOptions{UseEnumNumbers: true}.Marshal
		header.Set("Content-Type", JSON)
	}
	body, err := marshal(request(b))
	if err != nil {
		return nil, err
	}
	if e.gzip {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(body)
		_ = w.Close()
		body = packed.Bytes()
		header.Set("Content-Encoding", "gzip")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), bytes.NewReader(body))
	if err == nil {
		req.Header = header
	}
	return req, err
}

func (e *Endpoint) refusal(answer *http.Response, kind string, body []byte) *refusal {
	code := answer.StatusCode
	message := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", e, code, http.StatusText(code)))
	if reason := e.shown(reasonIn(kind, body)); reason != "" {
		message += ": " + reason
	}
	switch {
	case code/100 == 2:
		message += " with a web page, so it is not a receiver of OTLP logs"
	case code/100 == 3:
		message += " (basisd follows no redirect, which would pass the key on: set the endpoint to the final URL)"
	case code == http.StatusNotFound:
		message += " (OTEL_EXPORTER_OTLP_LOGS_ENDPOINT is the whole URL, which for `basisd serve` ends in /v1/tenants/ID/logs;" +
			" OTEL_EXPORTER_OTLP_ENDPOINT has /v1/logs added)"
	}
	var wait time.Duration
	if seconds, err := strconv.ParseUint(answer.Header.Get("Retry-After"), 10, 31); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(answer.Header.Get("Retry-After")); err == nil {
		wait = time.Until(at)
	}
	return &refusal{message, code, min(wait, maxRetryAfter)}
}

// reasonIn reads an error of basisd's API, or of OTLP.
func reasonIn(kind string, body []byte) string {
	switch kind {
	case JSON:
		var said struct {
			Message string
			Error   struct{ Message string }
		}
		_ = json.Unmarshal(body, &said)
		return cmp.Or(said.Error.Message, said.Message, string(body))
	case Protobuf:
		var said status.Status
		_ = proto.Unmarshal(body, &said)
		return said.GetMessage()
	case "text/plain":
		return string(body)
	}
	return ""
}

// shown makes a receiver's words safe to print. Some repeat the key that they refuse, or the URL.
func (e *Endpoint) shown(text string) string {
	password, _ := e.url.User.Password()
	secrets := []string{password, e.url.RawQuery}
	for _, values := range e.url.Query() {
		secrets = append(secrets, values...)
	}
	for name := range e.header {
		secrets = append(secrets, strings.Fields(e.header.Get(name))...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) > len("Bearer") {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return plain.Cut(strings.TrimSpace(text), 400)
}
