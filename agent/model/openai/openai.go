// Package openai is the model provider for OpenAI, and for every endpoint that speaks its Chat Completions API.
//
// OpenAI itself is asked through its Responses API, because its current models cannot both reason and call tools through the other.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/model/internal/wire"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Options say how to reach an endpoint. Nothing is taken from the environment.
type Options struct {
	Name    string // of the provider; "openai" if empty
	APIKey  string // none is sent if empty
	KeyName string // what an error calls the key, such as the variable that it came from

	// BaseURL is OpenAI's own if empty. One with no path gets /v1.
	// One that ends in /responses or /chat/completions chooses that API.
	BaseURL string

	Stall time.Duration // how long the endpoint may send nothing; five minutes if zero
}

// Format prints no key, and no URL, which may hold one.
func (o Options) Format(f fmt.State, _ rune) { fmt.Fprintf(f, "openai.Options{Name: %q, …}", o.Name) }

type provider struct {
	name      string
	endpoint  *wire.Endpoint
	options   func(...option.RequestOption) []option.RequestOption // a function, so that printing a provider shows no secret
	responses bool
}

// New returns the provider. It does no I/O.
func New(o Options) model.Provider {
	name := cmp.Or(o.Name, "openai")
	if name == "openai" {
		o.KeyName = cmp.Or(o.KeyName, "OPENAI_API_KEY")
	}
	endpoint := wire.NewEndpoint(name, o.APIKey, cmp.Or(o.KeyName, "the API key"), o.Stall)
	base, useResponses := locate(cmp.Or(o.BaseURL, "https://api.openai.com"))
	// These go to bare services: the SDK's client would read the environment.
	options := func(more ...option.RequestOption) []option.RequestOption {
		return append(more, option.WithBaseURL(base), option.WithAPIKey(o.APIKey),
			option.WithHTTPClient(endpoint), option.WithMaxRetries(0))
	}
	return &provider{name, endpoint, options, useResponses}
}

func locate(address string) (base string, useResponses bool) {
	u, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil {
		return address, false // each request will fail, and say why
	}
	path, chat := strings.CutSuffix(u.Path, "/chat/completions")
	path, useResponses = strings.CutSuffix(path, "/responses")
	u.Path = cmp.Or(u.Path, "/v1")
	if chat || useResponses {
		u.Path = path
	}
	return u.String(), useResponses || !chat && strings.HasSuffix("."+u.Hostname(), ".api.openai.com")
}

func (p *provider) Name() string { return p.name }

func (p *provider) Complete(ctx context.Context, r model.Request, onText func(string)) (model.Reply, error) {
	say := func(text string) {
		if text != "" && onText != nil {
			onText(text)
		}
	}
	reply, err := p.ask(ctx, r, say)
	if err != nil {
		return model.Reply{}, adviseOnTools(p.endpoint.Explain(ctx, r.Model.ID, err), len(r.Tools))
	}
	if reply.Usage.Total() == 0 { // some endpoints report none, and a budget must still hold
		reply.Usage = model.Guess(r, reply.Size())
	}
	return reply, nil
}

// maxTools is OpenAI's limit in Chat Completions. Other endpoints take more, so the request is sent all the same.
const maxTools = 128

var aboutTools = regexp.MustCompile(`(?i)tools|function`)

func adviseOnTools(err error, offered int) error {
	failure, ok := errors.AsType[*model.Error](err)
	if ok && offered > maxTools && failure.Kind == model.Permanent && aboutTools.MatchString(failure.Message) {
		const advice = "; the run has %d tools, and many endpoints take only %d: offer fewer, with --only or --hide"
		failure.Message += fmt.Sprintf(advice, offered, maxTools)
	}
	return err
}

// ask reads the events raw: the SDK's own accumulation drops what it does not know, and hides whether the stream was whole.
func (p *provider) ask(ctx context.Context, r model.Request, say func(string)) (model.Reply, error) {
	var response *http.Response
	route, body, read := "chat/completions", p.chatRequest, p.readChat
	if p.responses {
		route, body, read = "responses", p.responsesRequest, p.readResponse
	}
	stream := new(responses.ResponseService).NewStreaming(ctx, responses.ResponseNewParams{}, p.options(
		reroute("responses", route), option.WithResponseInto(&response),
		option.WithRequestBody("application/json", []byte(rawjson.Must(body(r)))),
	)...)
	defer stream.Close()
	if err := stream.Err(); err != nil {
		return model.Reply{}, err
	}
	return read(events{ssestream.NewDecoder(response)}, r.Model.ID, say)
}

// reroute lets the SDK's Responses service reach another route. The other services are in its root
// package, which is most of the SDK: it would add 14 MB to a binary, and minutes to a build.
func reroute(from, to string) option.RequestOption {
	return option.WithMiddleware(func(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		r.URL.Path = strings.TrimSuffix(r.URL.Path, from) + to
		return next(r)
	})
}

type events struct{ ssestream.Decoder }

// all yields each event's data.
func (e events) all(yield func([]byte) bool) {
	for e.Next() {
		if data := bytes.TrimSpace(e.Event().Data); len(data) > 0 && !yield(data) {
			return
		}
	}
}

// maxOutput is the limit to ask for, or zero to leave it to the endpoint. Some count it
// against the window, and a conversation may fill three quarters of that before it is compacted.
func maxOutput(m model.Info) int {
	if m.ContextWindow > 0 {
		return min(m.MaxOutput, m.ContextWindow/4)
	}
	return m.MaxOutput
}

type inputDetails struct {
	Read  int `json:"cached_tokens"`
	Write int `json:"cache_write_tokens"`
}

// usage takes the cached tokens out of the input, which includes them here.
func (cache inputDetails) usage(input, output int) model.Usage {
	return model.Usage{Input: max(input-cache.Read-cache.Write, 0), Output: output, CacheRead: cache.Read, CacheWrite: cache.Write}
}
