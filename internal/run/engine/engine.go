// Package engine settles which provider and model answer a workspace's runs.
package engine

import (
	"cmp"
	"context"
	"strconv"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/config/conf"
)

// minWindow catches a window that is written in thousands.
const minWindow = 2048

// Engine is what runs are answered by.
type Engine struct {
	Provider model.Provider // nil where there are only tools
	Model    model.Info
	Effort   string
}

// Choice is what has been chosen outside the files.
type Choice struct {
	Resolve  func(model.Config) (model.Provider, error) // nil where there are only tools
	Provider string                                     // over the files'
	Model    model.Selector                             // over the files'
	Resolved *model.Info                                // in place of Model, so that none is looked up
	Fallback model.Config                               // under the files'
}

// Config lays the files' answers, the nearest first, between the choice and its fallback.
func (c Choice) Config(files []model.Config) model.Config {
	config := model.Config{Provider: c.Provider}
	for _, lower := range files {
		config = config.Over(lower)
	}
	return config.Over(c.Fallback)
}

// Settle may ask the provider for its models.
func (c Choice) Settle(ctx context.Context, files []model.Config) (e Engine, err error) {
	config := c.Config(files)
	if c.Resolve == nil {
		return Engine{}, nil
	} else if err := config.Check(); err != nil {
		return Engine{}, err
	} else if e.Provider, err = c.Resolve(config); err != nil {
		return Engine{}, err
	}
	if e.Effort = config.Effort; c.Resolved != nil {
		e.Model = *c.Resolved
		return e, nil
	}
	if e.Model, err = cmp.Or(c.Model, model.ID(config.Model)).Resolve(ctx, e.Provider); err != nil {
		return Engine{}, err
	}
	if config.Model == "" || config.Model == e.Model.ID { // else the window is that of a model which was passed over
		e.Model.ContextWindow = cmp.Or(config.ContextWindow, e.Model.ContextWindow)
	}
	return e, nil
}

// ReadConfig reads a config file. What is wrong with it is left in f.Problems.
func ReadConfig(f *conf.File) model.Config {
	root := f.Frame("provider", "model", "effort", "base_url", "context_window")
	c := model.Config{Provider: root.Get("provider").Text(), Model: root.Get("model").Text(), Effort: root.Get("effort").Text()}
	c.Unvouched = c.Provider != "" && f.Scope == conf.Workspace
	if err := c.Check(); err != nil {
		root.Get("effort").Errorf("%v", err)
	}
	if window := root.Get("context_window"); window != nil {
		tokens, err := strconv.ParseInt(window.Text(), 10, 32)
		if c.ContextWindow = int(tokens); err != nil || tokens < minWindow {
			window.Errorf("%.32q is not a window: give a whole number of tokens, at least %d, such as 128000", window.Text(), minWindow)
		}
	}
	if address := root.Get("base_url"); address != nil && f.Scope == conf.Workspace {
		address.Errorf("a repository may not say where a key is sent: move this to the global config, or set BASIS_BASE_URL")
	} else {
		c.BaseURL = address.Text()
	}
	return c
}
