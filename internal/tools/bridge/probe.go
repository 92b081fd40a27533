package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const argsAdvice = `"command" is the program alone, as one string, and its arguments go in "args"`

// streamable is the spellings of streamable HTTP, which is also what no type means.
var streamable = []string{"", "http", "streamable-http", "streamableHttp", "streamable_http"}

// Warnings is Cautions and Probe.
func (c *Client) Warnings() []error { return append(c.Cautions(), c.Probe()) }

// Probe reports what would keep the server from starting, short of consent. It runs nothing.
func (c *Client) Probe() error {
	if err := c.unusable(); err != nil {
		return err
	}
	return c.site.Probe(c.Program())
}

// unusable reports a mistake in the declaration itself.
func (c *Client) unusable() error {
	s, alone := c.server, c.Program()
	alone.Argv, alone.Dir, alone.Env = s.Command[:min(1, len(s.Command))], "", nil
	switch {
	case c.fault != nil:
		return c.fault
	case s.URL != "" && s.Transport != "sse" && !slices.Contains(streamable, s.Transport):
		return fmt.Errorf("its type %q is not one that basisd speaks at a url: use http or sse", s.Transport)
	case s.URL == "" && strings.Contains(s.Command[0], " ") && c.site.Probe(alone) != nil:
		return fmt.Errorf("cannot start %q: %s", s.Command[0], argsAdvice)
	}
	return nil
}

// editorVariable also matches $${, so that what it escapes is passed over.
var editorVariable = regexp.MustCompile(`\$\$\{|\$\{(?:env:(\w+)|workspaceFolder)\}`)

// Cautions returns what the entry says to other agents, and would not mean to basisd.
func (c *Client) Cautions() (cautions []error) {
	s := c.server
	if s.URL == "" && s.Transport != "" && s.Transport != "stdio" {
		cautions = append(cautions, fmt.Errorf(`its type %q is ignored: a "command" is reached over stdio`, s.Transport))
	}
	if c.envFile {
		cautions = append(cautions, errors.New(`"envFile" is not read: give the variables in "env", or name them in "pass_env"`))
	}
	if c.oauthFault != nil && s.usesOAuth() {
		cautions = append(cautions, fmt.Errorf("no login can be made: %w", c.oauthFault))
	}
	texts := slices.Concat(s.Command, []string{s.Dir, s.URL}, slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)))
	texts = append(texts, s.OAuth.ClientID, s.OAuth.ClientSecret)
	fixes := map[string]string{}
	for _, match := range editorVariable.FindAllStringSubmatch(strings.Join(texts, " "), -1) {
		if match[0] != "$${" {
			fixes[match[0]] = cmp.Or(match[1], "BASIS_WORKDIR")
		}
	}
	for _, written := range slices.Sorted(maps.Keys(fixes)) {
		cautions = append(cautions, fmt.Errorf("%s is an editor's variable: write ${%s}", written, fixes[written]))
	}
	return cautions
}
