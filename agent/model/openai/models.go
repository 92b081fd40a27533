package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/basisd/basisd/agent/model"
)

// listed is a model in a listing. Beyond the id and the date, each endpoint has its own members.
type listed struct {
	ID            string
	Created       float64
	ContextLength float64 `json:"context_length"`
	ContextWindow float64 `json:"context_window"`
	MaxModelLen   float64 `json:"max_model_len"`
	MaxOutput     float64 `json:"max_completion_tokens"`
	TopProvider   struct {
		MaxOutput float64 `json:"max_completion_tokens"`
	} `json:"top_provider"`
	Architecture struct {
		Outputs []string `json:"output_modalities"`
	}
	Parameters []string `json:"supported_parameters"`
}

// Most listings say nothing of what a model does, which leaves its name.
var notForChat = regexp.MustCompile(`(?i)embed|rerank|moderation|guard|whisper|transcribe|speech|audio|realtime|image|dall-e|nano-banana|` +
	`turbo-instruct|computer-use|deep-research|robotics|\b(tts|live|search|sora|veo|lyria|aqa|davinci|babbage|bge|minilm)\b`)

func (m listed) chats() bool {
	if len(m.Architecture.Outputs) > 0 {
		return slices.Equal(m.Architecture.Outputs, []string{"text"}) && (m.Parameters == nil || slices.Contains(m.Parameters, "tools"))
	}
	return m.ID != "" && !notForChat.MatchString(m.ID)
}

func (p *provider) Models(ctx context.Context) ([]model.Info, error) {
	var body []byte
	var listing struct{ Data []listed }
	_, err := new(responses.ResponseService).Get(ctx, "id", responses.ResponseGetParams{},
		p.options(reroute("responses/id", "models"), option.WithResponseBodyInto(&body))...)
	if err == nil {
		err = json.Unmarshal(body, &listing)
	}
	if err != nil {
		return nil, p.endpoint.Explain(ctx, "", err)
	}
	var models []model.Info
	for _, m := range listing.Data {
		if m.chats() {
			models = append(models, m.info(p.name))
		}
	}
	// Gemini gives no dates, and among equals the first counts as the newest.
	slices.SortStableFunc(models, func(a, b model.Info) int { return cmp.Compare(geminiVersion(b.ID), geminiVersion(a.ID)) })
	return models, nil
}

func (m listed) info(provider string) model.Info {
	info := model.Info{
		ID: m.ID, Provider: provider,
		ContextWindow: int(cmp.Or(m.ContextLength, m.ContextWindow, m.MaxModelLen)),
		MaxOutput:     int(cmp.Or(m.MaxOutput, m.TopProvider.MaxOutput)),
	}
	if provider == "gemini" {
		info.ID = strings.TrimPrefix(m.ID, "models/")
	}
	if m.Created > 0 {
		info.Created = time.Unix(int64(m.Created), 0).UTC()
	}
	return info
}

// geminiVersion is 2.5 for gemini-2.5-pro, and zero for any other kind of name.
func geminiVersion(id string) float64 {
	number, _, _ := strings.Cut(strings.TrimPrefix(id, "gemini-"), "-")
	version, _ := strconv.ParseFloat(number, 64)
	return version
}
