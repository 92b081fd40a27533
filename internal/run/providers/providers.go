// Package providers turns a model configuration, and the keys in the environment, into a provider.
package providers

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/model/anthropic"
	"github.com/basisd/basisd/agent/model/openai"
	"github.com/basisd/basisd/internal/text/spell"
)

// ErrNoProvider means that nothing names a provider, and no key is set.
var ErrNoProvider = errors.New("no model provider is set up")

// anyKey is the variable for the key of whatever endpoint the configuration names.
const anyKey = "BASIS_API_KEY"

type preset struct {
	name        string
	keys        []string // variables, of which one must be set
	url         string   // empty for its package's own
	urlVariable string
}

// presets are in the order in which their keys are looked for.
var presets = []preset{
	{name: "anthropic", keys: []string{"ANTHROPIC_API_KEY"}, urlVariable: "ANTHROPIC_BASE_URL"},
	{name: "openai", keys: []string{"OPENAI_API_KEY"}, urlVariable: "OPENAI_BASE_URL"},
	{name: "gemini", keys: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, url: "https://generativelanguage.googleapis.com/v1beta/openai"},
	{name: "openrouter", keys: []string{"OPENROUTER_API_KEY"}, url: "https://openrouter.ai/api/v1"},
	{name: "ollama", url: "http://127.0.0.1:11434/v1"},
	{name: "lmstudio", url: "http://127.0.0.1:1234/v1"},
}

// custom is an endpoint that is known only by its URL.
var custom = preset{name: "custom"}

// Names lists the providers that a configuration may name.
func Names() []string {
	var names []string
	for _, p := range presets {
		names = append(names, p.name)
	}
	return names
}

// Env returns what the environment says of the model.
func Env() model.Config {
	return model.Config{
		Provider: env("BASIS_PROVIDER"), Model: env("BASIS_MODEL"), Effort: env("BASIS_EFFORT"), BaseURL: env("BASIS_BASE_URL"),
	}
}

// Resolve returns the provider that a configuration asks for, [Env] being merged into it already. It does no I/O.
func Resolve(c model.Config) (model.Provider, error) {
	p, err := choose(c)
	if err != nil {
		return nil, err
	}
	address, err := p.address(c)
	if err != nil {
		return nil, err
	}
	keyName, key, err := p.key(c)
	if err != nil {
		return nil, err
	}
	if p.name == "anthropic" {
		return anthropic.New(anthropic.Options{APIKey: key, KeyName: keyName, BaseURL: address}), nil
	}
	return openai.New(openai.Options{Name: p.name, APIKey: key, KeyName: keyName, BaseURL: address}), nil
}

func choose(c model.Config) (preset, error) {
	if c.BaseURL != "" && (c.Provider == "" || c.Provider == custom.name) {
		return custom, nil
	}
	for _, p := range presets {
		if p.name == c.Provider || c.Provider == "" && slices.ContainsFunc(p.keys, isSet) {
			return p, nil
		}
	}
	switch c.Provider {
	case "":
		return preset{}, fmt.Errorf("%w: set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY; "+
			"or BASIS_PROVIDER to ollama or lmstudio; or BASIS_BASE_URL and BASIS_API_KEY for any OpenAI-compatible endpoint",
			ErrNoProvider)
	case custom.name:
		return preset{}, errors.New("the custom provider needs a URL: set BASIS_BASE_URL")
	}
	return preset{}, fmt.Errorf("there is no provider %.80q: %s", c.Provider, spell.Hint(c.Provider, Names()))
}

// address returns the base URL. Its error does not quote one, which may hold a secret.
func (p preset) address(c model.Config) (string, error) {
	address, source := strings.TrimSpace(c.BaseURL), "the base URL (BASIS_BASE_URL, or base_url in the global config)"
	if address == "" {
		address, source = env(p.urlVariable), p.urlVariable
	}
	if address == "" && c.BaseURL == "" {
		return p.url, nil
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return "", fmt.Errorf("%s must be an http:// or https:// URL, such as http://localhost:8080/v1", source)
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return "", fmt.Errorf("%s may have no user, query or fragment: a key goes in a variable", source)
	}
	return address, nil
}

// key returns the key and its variable. A key that was set for an endpoint never goes to a provider's own address.
func (p preset) key(c model.Config) (variable, key string, err error) {
	variables := p.keys
	if c.BaseURL != "" && c.Unvouched { // else a repository could choose which of the user's keys the endpoint gets
		variables = []string{anyKey}
	} else if c.BaseURL != "" {
		variables = append([]string{anyKey}, variables...)
	}
	i := slices.IndexFunc(variables, isSet)
	switch {
	case i < 0 && len(p.keys) > 0:
		return "", "", fmt.Errorf("%s needs a key: set %s", p.name, strings.Join(variables, " or "))
	case i < 0:
		return cmp.Or(append(variables, anyKey+", which is sent only to a base URL that you name")...), "", nil
	}
	variable, key = variables[i], env(variables[i])
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", "", fmt.Errorf("%s has a line break or another character that no key has: copy it again", variable)
	}
	return variable, key, nil
}

func env(variable string) string { return strings.TrimSpace(os.Getenv(variable)) }

func isSet(variable string) bool { return env(variable) != "" }
