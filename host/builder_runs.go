package host

import (
	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
)

// WithModel overrides the runtime's choice of model, and config.json's. It replaces a WithResolvedModel.
func (b WorkspaceBuilder) WithModel(s model.Selector) WorkspaceBuilder {
	b.model, b.resolved = s, nil
	return b
}

// WithResolvedModel gives every run exactly this model, and Open lists none. It replaces a WithModel.
// Open refuses one that is not the runtime's provider's, with a [*ProviderMismatchError].
func (b WorkspaceBuilder) WithResolvedModel(m model.Info) WorkspaceBuilder {
	b.model, b.resolved = model.Selector{}, &m
	return b
}

// WithConfig takes the place of both config.json files, so a zero Config turns them off.
// It loses to every explicit choice, on this builder and on the runtime's.
func (b WorkspaceBuilder) WithConfig(c model.Config) WorkspaceBuilder {
	b.config = &c
	return b
}

// WithCompaction sets how much of a conversation reaches the model, for subagents too.
func (b WorkspaceBuilder) WithCompaction(c agent.Compaction) WorkspaceBuilder {
	b.compaction = c
	return b
}

// FreshOnly allows one Prepare or Resume, which is spent even if it fails. Open refuses it on a shared runtime.
func (b WorkspaceBuilder) FreshOnly() WorkspaceBuilder {
	b.freshOnly = true
	return b
}

// WithBundle opens the workspace as one kind of agent: every caller gets that bundle's
// roster and its own tools, and every run its prompt and budget. Open may fail with an [*UnknownBundleError].
func (b WorkspaceBuilder) WithBundle(name string) WorkspaceBuilder {
	b.bundle = name
	return b
}

// WithRoles lets a model invent a role for a subagent, or holds it to the bundles. It is allowed by default.
func (b WorkspaceBuilder) WithRoles(allowed bool) WorkspaceBuilder {
	b.noRoles = !allowed
	return b
}

// SystemPrompt is the host's part of the system prompt. The zero value adds nothing.
type SystemPrompt struct {
	text    string
	replace bool
}

// Append puts text after what the workspace's files say, as the most specific part.
func Append(text string) SystemPrompt { return SystemPrompt{text: text} }

// Replace makes text the whole system prompt.
func Replace(text string) SystemPrompt { return SystemPrompt{text: text, replace: true} }

// WithSystemPrompt gives the host a say in the system prompt. The last call wins.
func (b WorkspaceBuilder) WithSystemPrompt(p SystemPrompt) WorkspaceBuilder {
	b.system = p
	return b
}

// Lookup says where one kind of file is found. The zero Lookup is the usual places, and Lookup{Only: true} is nowhere.
type Lookup struct {
	Folders []string // nearer than the usual places, the nearest first; relative to the root
	Only    bool     // leave the usual places out
}

// WithContext sets where instructions are found. In each folder the first of
// the names that exists is read: with none, AGENTS.md or else CLAUDE.md.
func (b WorkspaceBuilder) WithContext(l Lookup, names ...string) WorkspaceBuilder {
	b.context, b.contextNames = l.own(), appended(nil, names...)
	return b
}

// WithSkills sets where skills are found.
func (b WorkspaceBuilder) WithSkills(l Lookup) WorkspaceBuilder {
	b.skills = l.own()
	return b
}

// WithTemplates sets where prompt templates are found.
func (b WorkspaceBuilder) WithTemplates(l Lookup) WorkspaceBuilder {
	b.templates = l.own()
	return b
}

// WithMemory sets where memories are found. The file tools can write in the nearest folder, and read the others.
// The system prompt says how to write one only if there are memories, or this has been called.
func (b WorkspaceBuilder) WithMemory(l Lookup) WorkspaceBuilder {
	b.memory, b.wantsMemory = l.own(), true
	return b
}

func (l Lookup) own() Lookup { return Lookup{appended(nil, l.Folders...), l.Only} }
