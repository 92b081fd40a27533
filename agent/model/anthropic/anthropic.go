// Package anthropic is the model provider for Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/model/internal/wire"
	"github.com/basisd/basisd/internal/text/rawjson"
)

const name = "anthropic"

// The bodies are written here, for this version. The SDK's own would change with it, and not every gateway knows that one.
const apiVersion = "2023-06-01"

// Options say how to reach the API. Nothing is taken from the environment.
type Options struct {
	APIKey  string
	KeyName string        // what an error calls the key, such as the variable that it came from
	BaseURL string        // Anthropic's own if empty; with or without /v1
	Stall   time.Duration // how long the API may send nothing; five minutes if zero
}

// Format prints no key, and no URL, which may hold one.
func (Options) Format(f fmt.State, _ rune) { fmt.Fprint(f, "anthropic.Options{…}") }

type provider struct {
	endpoint *wire.Endpoint
	messages sdk.MessageService
	models   sdk.ModelService
	binding  sync.Map // the ids of models that have refused reasoning from before a change to the conversation
}

// New returns the provider. It does no I/O.
func New(o Options) model.Provider {
	endpoint := wire.NewEndpoint(name, o.APIKey, cmp.Or(o.KeyName, "ANTHROPIC_API_KEY"), o.Stall)
	base := strings.TrimRight(cmp.Or(o.BaseURL, "https://api.anthropic.com"), "/")
	base = strings.TrimSuffix(strings.TrimSuffix(base, "/v1/messages"), "/v1")
	options := []option.RequestOption{
		option.WithBaseURL(base), option.WithHTTPClient(endpoint), option.WithMaxRetries(0), option.WithoutOpenTelemetry(),
		option.WithHeader("anthropic-version", apiVersion),
	}
	if o.APIKey != "" {
		options = append(options, option.WithAPIKey(o.APIKey))
	}
	// The SDK's client would read the environment and credentials files. Its services do not.
	return &provider{endpoint: endpoint, messages: sdk.MessageService{Options: options}, models: sdk.ModelService{Options: options}}
}

func (*provider) Name() string { return name }

func (p *provider) Models(ctx context.Context) ([]model.Info, error) {
	const maxPages = 100
	var models []model.Info
	query := sdk.ModelListParams{Limit: sdk.Int(1000)}
	for range maxPages {
		page, err := p.models.List(ctx, query)
		if err != nil || page == nil {
			return nil, p.endpoint.Explain(ctx, "", cmp.Or(err, errors.New("it has no list")))
		}
		for _, m := range page.Data {
			models = append(models, model.Info{
				ID: m.ID, Provider: name, ContextWindow: int(m.MaxInputTokens), MaxOutput: int(m.MaxTokens), Created: m.CreatedAt,
			})
		}
		if !page.HasMore || page.LastID == query.AfterID.Value {
			break
		}
		query.AfterID = sdk.String(page.LastID)
	}
	return models, nil
}

func (p *provider) Complete(ctx context.Context, r model.Request, onText func(string)) (model.Reply, error) {
	_, binds := p.binding.Load(r.Model.ID)
	reply, err := p.ask(ctx, r, binds, onText)
	// Newer models bind reasoning to all that came before it, which compaction or a new tool changes.
	// They can be told to drop what no longer fits, but older ones refuse that setting, and only this refusal tells them apart.
	if refusal, ok := errors.AsType[*model.Error](err); ok && !binds && refusal.Status == http.StatusBadRequest &&
		strings.Contains(refusal.Message, "prefix_mismatch_behavior") {
		p.binding.Store(r.Model.ID, true)
		reply, err = p.ask(ctx, r, true, onText)
	}
	if err != nil {
		return model.Reply{}, p.endpoint.Explain(ctx, r.Model.ID, err)
	}
	return reply, nil
}

func (p *provider) ask(ctx context.Context, r model.Request, dropStale bool, onText func(string)) (model.Reply, error) {
	var response *http.Response
	body, options := request(r), []option.RequestOption{option.WithResponseInto(&response)}
	if dropStale {
		body["thinking"] = wire.Object{"type": "adaptive", "block_binding": wire.Object{"prefix_mismatch_behavior": "drop_block"}}
		options = append(options, option.WithHeader("anthropic-beta", sdk.AnthropicBetaThinkingBindingControls2026_08_01))
	}
	options = append(options, option.WithRequestBody("application/json", []byte(rawjson.Must(body))))
	stream := p.messages.NewStreaming(ctx, sdk.MessageNewParams{}, options...)
	defer stream.Close()
	if err := stream.Err(); err != nil {
		return model.Reply{}, err
	}
	// The events are read raw: the SDK's own accumulation drops blocks that it does not know.
	return p.read(ssestream.NewDecoder(response), r.Model.ID, onText)
}
