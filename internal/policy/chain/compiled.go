package chain

import (
	"github.com/basisd/basisd/internal/policy/rule"
	"github.com/basisd/basisd/internal/process/launch"
)

// compile is rule.Compile, once for each text at a site that keeps its rules.
func compile(site launch.Site, text string) (*rule.Rule, error) {
	if site.Rules == nil {
		return rule.Compile(text)
	}
	if kept, ok := site.Rules.Load(text); ok {
		return kept.(*rule.Rule), nil
	}
	compiled, err := rule.Compile(text)
	if err == nil {
		site.Rules.Store(text, compiled)
	}
	return compiled, err
}
