package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/basisd/basisd/agent/model"
)

// No status sets these failures apart, so they are known by their words.
var (
	overflow = anyOf(
		`prompt is too long`, `exceed context limit`, // Anthropic
		`context_length_exceeded`, `exceeds the context window`, // OpenAI
		`maximum (context|prompt|model) length`,                                           // OpenAI, OpenRouter, vLLM
		`input token count.* exceeds the maximum`,                                         // Gemini
		`exceed_context_size`, `available context size`, `context size has been exceeded`, // llama.cpp
		`(greater|longer) than the (model's )?context length`, `context length of only`,
		`exceeds the (max )?context length`, // LM Studio, Ollama
	)
	// Not "exceeded your current quota", which Gemini also says of a limit per minute.
	outOfQuota = anyOf(`insufficient_quota`, `credit balance is too low`, `billing_error`, `spend_limit_reached`,
		`API usage limits`, `"quotaId": *"\w*PerDay`)
	badKey = anyOf(`API_KEY_INVALID`, `valid API key`, `API key not valid`) // Gemini's, under status 400
	// OpenAI's, under status 429: more than a whole minute's tokens, so no wait helps.
	overRate   = anyOf(`Request too large for`)
	statusCode = regexp.MustCompile(`"code": *"?([45]\d\d)\b`)
	// In a stream there is no status, and these codes say that the request itself is at fault.
	badRequest = regexp.MustCompile(`"(type|code)": *"((invalid|unsupported)_\w+|\w+_policy(_violation)?|\w+_mismatch|` +
		`(authentication|permission|not_found)_error|image_(too_\w+|file_\w+|parse_error)|empty_image_file)"`)
	retryDelay = regexp.MustCompile(`"retryDelay": *"([0-9.]+)s"`) // Gemini's, in the body
)

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))
}

// Failed explains an error that arrived as an event of a stream.
func (e *Endpoint) Failed(event []byte) error {
	event = event[:min(len(event), maxRefusal)]
	kind, advice := e.classify(statusWithin(event), event)
	return e.fail(kind, "failed during its reply: %s%s", e.Quote(reason(event)), advice)
}

func (e *Endpoint) refusal(status int, header http.Header, body []byte) *model.Error {
	kind, advice := e.classify(status, body)
	if within := statusWithin(body); status == http.StatusOK && within != 0 { // OpenRouter sends the status before it knows
		kind, advice = e.classify(within, body)
	}
	why := cmp.Or(header.Get("Location"), reason(body), http.StatusText(status), "no reason given")
	failure := e.fail(kind, "answered with HTTP status %d: %s%s", status, e.Quote(why), advice)
	failure.Status, failure.RetryAfter = status, retryAfter(header, body)
	return failure
}

// statusWithin returns the HTTP status that an error stands for, or zero if it does not say.
func statusWithin(body []byte) int {
	if match := statusCode.FindSubmatch(body); match != nil {
		status, _ := strconv.Atoi(string(match[1]))
		return status
	}
	if badRequest.Match(body) {
		return http.StatusBadRequest
	}
	return 0
}

// classify says what can be done about a failure. The status is zero if it is not known.
func (e *Endpoint) classify(status int, body []byte) (kind model.Kind, advice string) {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusBadRequest && badKey.Match(body):
		return model.Permanent, "; check " + e.keyName
	case status == http.StatusPaymentRequired, outOfQuota.Match(body):
		return model.Permanent, "; check the account's credit and quota"
	case status == http.StatusRequestEntityTooLarge, overRate.Match(body), status != http.StatusTooManyRequests && overflow.Match(body):
		return model.Overflow, ""
	case status == 0, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, status == http.StatusConflict,
		status >= 500:
		return model.Transient, ""
	case status == http.StatusForbidden:
		return model.Permanent, "; check that " + e.keyName + " may use this model"
	case status < 300:
		return model.Permanent, "; that is no stream of events, so check the base URL"
	case status < 400:
		return model.Permanent, "; redirects are not followed, so correct the base URL"
	case bytes.Contains(body, []byte("v1/responses")):
		return model.Permanent, "; to use that API, end the base URL with /responses"
	case bytes.Contains(body, []byte("effort")):
		return model.Permanent, "; set an effort that this model has, or none"
	case status == http.StatusNotFound:
		return model.Permanent, "; check the base URL"
	}
	return model.Permanent, ""
}

// reason finds the words for a person in an error, however the service wraps them.
func reason(body []byte) string {
	var value any
	_ = json.Unmarshal(body, &value) // what is not JSON is its own reason
	return cmp.Or(words(value), string(bytes.TrimSpace(body)))
}

func words(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case []any:
		if len(v) > 0 {
			return words(v[0])
		}
	case map[string]any:
		// OpenRouter has the upstream provider's own error in metadata.raw.
		upstream, _ := v["metadata"].(map[string]any)
		return cmp.Or(words(v["error"]), strings.TrimSpace(words(v["message"])+" "+words(upstream["raw"])), words(v["detail"]))
	}
	return ""
}

func retryAfter(header http.Header, body []byte) time.Duration {
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), 0)
	}
	wait := cmp.Or(duration(header.Get("Retry-After-Ms"), time.Millisecond), duration(header.Get("Retry-After"), time.Second))
	if match := retryDelay.FindSubmatch(body); wait == 0 && match != nil {
		return duration(string(match[1]), time.Second)
	}
	return wait
}

func duration(number string, unit time.Duration) time.Duration {
	if n, _ := strconv.ParseFloat(number, 64); n > 0 {
		return time.Duration(min(n, 1e9) * float64(unit))
	}
	return 0
}
