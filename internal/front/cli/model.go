package cli

import (
	"errors"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/run/providers"
	"github.com/spf13/cobra"
)

// modelFlags are those of the commands that run an agent.
type modelFlags struct {
	provider, model     string
	system, systemAfter string
	budget              agent.Budget
}

func (f *modelFlags) register(c *cobra.Command) {
	set := c.Flags()
	set.StringVar(&f.provider, "provider", "", "the provider's `NAME` (default: config.json's, else the first whose key is set)")
	set.StringVar(&f.model, "model", "", "the model's `ID` (default: config.json's, else the provider's newest)")
	set.DurationVar(&f.budget.Time, "deadline", 0, "stop a run after this `TIME`, such as 90s or 10m")
	set.IntVar(&f.budget.ToolCalls, "tool-budget", 0, "stop a run that wants more than `N` tool calls")
	set.IntVar(&f.budget.Tokens, "token-budget", 0, "stop a run that has used `N` tokens")
	set.StringVar(&f.system, "system-prompt", "", "use this `TEXT` as the whole system prompt")
	set.StringVar(&f.systemAfter, "append-system-prompt", "", "put this `TEXT` after the workspace's instructions")
	_ = c.RegisterFlagCompletionFunc("provider", cobra.FixedCompletions(providers.Names(), cobra.ShellCompDirectiveNoFileComp))
}

func (f *modelFlags) check(c *cobra.Command) error {
	switch given := c.Flags().Changed; {
	case given("deadline") && f.budget.Time <= 0 || given("tool-budget") && f.budget.ToolCalls <= 0 ||
		given("token-budget") && f.budget.Tokens <= 0:
		return errors.New("a deadline or a budget must be above 0: leave it out to have none")
	case f.system != "" && f.systemAfter != "":
		return errors.New("give --system-prompt or --append-system-prompt, not both")
	}
	return nil
}

// apply returns the builder of a workspace that can run agents.
func (f *modelFlags) apply(p place, store agent.Store) host.WorkspaceBuilder {
	runtime := p.runtime.WithProviderResolver(f.provider, providers.Resolve).WithConfig(providers.Env()).
		WithModel(model.ID(f.model)).WithStore(store)
	return p.builder.WithRuntimeBuilder(runtime).WithSystemPrompt(f.prompt()).WithMemory(host.Lookup{})
}

func (f *modelFlags) prompt() host.SystemPrompt {
	if f.system != "" {
		return host.Replace(f.system)
	}
	return host.Append(f.systemAfter)
}
