package host

import (
	"cmp"
	"context"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/config/conf"
)

// engine is what a workspace's runs are answered by. Open settles it, and no reload changes it.
type engine struct {
	provider model.Provider // nil in a workspace that only hosts tools
	model    model.Info
	effort   string
}

// Model returns the model that every run uses. It is zero if the runtime has no provider.
func (w *Workspace) Model() model.Info { return w.engine.model }

// config lays the files' answers between the runtime's explicit choice and its fallback.
func (r *Runtime) config(files []model.Config) model.Config {
	c := model.Config{Provider: r.models.providerName}
	for _, lower := range files {
		c = c.Over(lower)
	}
	return c.Over(r.models.fallback)
}

func (w *Workspace) newEngine(ctx context.Context, files []model.Config) (e engine, err error) {
	models, config := w.runtime.models, w.runtime.config(files)
	if models.resolve == nil {
		return engine{}, nil
	}
	if err := config.Check(); err != nil {
		return engine{}, err
	}
	if e.provider, err = models.resolve(config); err != nil {
		return engine{}, err
	}
	e.effort = config.Effort
	switch resolved := w.recipe.resolved; {
	case resolved == nil:
		e.model, err = cmp.Or(w.recipe.model, models.selector, model.ID(config.Model)).Resolve(ctx, e.provider)
	case resolved.Provider != e.provider.Name():
		err = &ProviderMismatchError{*resolved, e.provider.Name()}
	default:
		e.model = *resolved
	}
	return e, err
}

func readConfig(f *conf.File) model.Config {
	root := f.Frame("provider", "model", "effort", "base_url")
	c := model.Config{Provider: root.Get("provider").Text(), Model: root.Get("model").Text(), Effort: root.Get("effort").Text()}
	c.Unvouched = c.Provider != "" && f.Scope == conf.Workspace
	if err := c.Check(); err != nil {
		root.Get("effort").Errorf("%v", err)
	}
	if address := root.Get("base_url"); address != nil && f.Scope == conf.Workspace {
		address.Errorf("a repository may not say where a key is sent: move this to the global config, or set BASIS_BASE_URL")
	} else {
		c.BaseURL = address.Text()
	}
	return c
}
