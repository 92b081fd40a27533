package model

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Config is what config.json says. An empty field says nothing.
type Config struct {
	Provider string
	Model    string
	Effort   string // "low", "medium", "high", "xhigh" or "max"
	BaseURL  string

	// ContextWindow is the model's, in tokens. It takes the place of what the provider's list says, which is often nothing.
	ContextWindow int

	// Unvouched says that only a repository names the Provider. Its usual key must then not go to BaseURL.
	Unvouched bool
}

// Check reports an effort or a window that there cannot be.
func (c Config) Check() error {
	if c.ContextWindow < 0 {
		return fmt.Errorf("the context window is %d: give a number of tokens, or zero for the provider's", c.ContextWindow)
	}
	if efforts := []string{"low", "medium", "high", "xhigh", "max"}; c.Effort != "" && !slices.Contains(efforts, c.Effort) {
		return fmt.Errorf("%.80q is not an effort: use one of %s", c.Effort, strings.Join(efforts, ", "))
	}
	return nil
}

// Over lays c over another, key by key. A model or a URL that was given beside
// one provider is never used with a different one, nor a window with a different model.
func (c Config) Over(lower Config) Config {
	if c.Provider != "" && lower.Provider != "" && c.Provider != lower.Provider {
		lower.Model, lower.BaseURL, lower.ContextWindow = "", "", 0
	}
	if c.Model != "" && lower.Model != "" && c.Model != lower.Model {
		lower.ContextWindow = 0
	}
	merged := Config{
		Provider: cmp.Or(c.Provider, lower.Provider), Model: cmp.Or(c.Model, lower.Model),
		Effort: cmp.Or(c.Effort, lower.Effort), BaseURL: cmp.Or(c.BaseURL, lower.BaseURL),
		ContextWindow: cmp.Or(c.ContextWindow, lower.ContextWindow),
	}
	vouches := func(c Config) bool { return c.Provider == merged.Provider && !c.Unvouched }
	merged.Unvouched = !vouches(c) && !vouches(lower)
	return merged
}

// Selector chooses a model. The zero Selector leaves the choice to others, and in the end to [Newest].
type Selector struct {
	id     string
	newest bool
}

// ID selects a model by its id.
func ID(id string) Selector { return Selector{id: id} }

// Newest selects the provider's most recent model.
func Newest() Selector { return Selector{newest: true} }

const listTimeout = 10 * time.Second

// Resolve asks a provider for the model. An id needs no listing to be used: many endpoints have none, and none lists aliases.
func (s Selector) Resolve(ctx context.Context, p Provider) (Info, error) {
	listing, cancel := context.WithTimeoutCause(ctx, listTimeout, fmt.Errorf("no answer came within %s", listTimeout))
	defer cancel()
	models, err := p.Models(listing)
	chosen := Info{ID: s.id}
	switch i := slices.IndexFunc(models, func(m Info) bool { return m.ID == s.id }); {
	case ctx.Err() != nil:
		return Info{}, context.Cause(ctx)
	case s.id != "" && i >= 0:
		chosen = models[i]
	case s.id != "":
	case err != nil:
		return Info{}, fmt.Errorf("no model is named, and listing %s's failed: %w", p.Name(), err)
	case len(models) == 0:
		return Info{}, fmt.Errorf("no model is named, and %s lists none", p.Name())
	default:
		chosen = slices.MaxFunc(models, func(a, b Info) int { return a.Created.Compare(b.Created) })
	}
	chosen.Provider = p.Name()
	return chosen, nil
}
