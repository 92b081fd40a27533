package connect

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/agents"
)

// serverName is what the agent calls us, and so the prefix of our tools there.
const serverName = "basisd"

// serverEntry is our MCP server in a settings file.
type serverEntry struct {
	agents.ServerEntry
	path     string
	optional bool
}

// serverState says whose the server of that name is.
type serverState int

const (
	absent   serverState = iota
	current              // it is what connect would write now
	outdated             // it is what connect wrote with other flags, or in an earlier release
	tailored             // it runs `basisd mcp` in the user's own way, which they may not be able to get back
)

func (s serverEntry) wanted() string {
	if s.optional {
		return cmp.Or(s.Optional, s.Entry)
	}
	return s.Entry
}

func (s serverEntry) state(text string) (serverState, error) {
	if !isTOML(s.path) {
		if _, err := parseSettings(text, s.Key); err != nil {
			return absent, err
		}
	}
	settings, err := decode(s.path, []byte(text))
	if err != nil {
		return absent, describeTOML(err)
	}
	entry := dig(settings, s.Key, serverName)
	is := func(written string) bool {
		value, _ := decode(s.path, []byte(written))
		return reflect.DeepEqual(entry, value) || reflect.DeepEqual(entry, dig(value, s.Key, serverName))
	}
	switch command, args := commandOf(entry); {
	case entry == nil:
		return absent, nil
	case filepath.Base(command) != "basisd" || !slices.Contains(args, "mcp"):
		return absent, fmt.Errorf("%s.%s does not run `basisd mcp`: rename that server, or take it out", s.Key, serverName)
	case is(s.wanted()):
		return current, nil
	case slices.ContainsFunc(append([]string{s.Entry, s.Optional}, s.Earlier...), is):
		return outdated, nil
	}
	return tailored, nil
}

// HasEarlierServer reports whether the project's or the user's settings have the entry that an earlier release wrote, and says which.
func (p Project) HasEarlierServer() (has, usersOwn bool) {
	for _, path := range []string{p.files().Servers, p.user.Servers} { // the project's wins
		text, _, _ := read(path)
		if state, _ := (serverEntry{p.Settings.Server, path, false}).state(strings.TrimPrefix(text, bom)); state != absent {
			return state == outdated, path == p.user.Servers
		}
	}
	return false, false
}

// commandOf returns what a server's entry runs, whether its arguments are listed apart or with the program.
func commandOf(entry any) (command string, args []any) {
	if argv, _ := dig(entry, "command").([]any); len(argv) > 0 {
		command, _ = argv[0].(string)
		return command, argv[1:]
	}
	command, _ = dig(entry, "command").(string)
	args, _ = dig(entry, "args").([]any)
	return command, args
}

func (s serverEntry) add(text string) (string, error) {
	state, err := s.state(text)
	if err != nil || state == current || state == tailored {
		return text, err
	}
	if text, err = s.remove(text); err != nil {
		return "", err
	}
	if isTOML(s.path) {
		return addTable(s.path, text, s.wanted())
	}
	root, err := parseSettings(text, s.Key)
	if err == nil && root.get(s.Key, serverName) != nil {
		err = fmt.Errorf("%s.%s is null: take it out", s.Key, serverName)
	}
	if err != nil {
		return "", err
	}
	return root.put(s.wanted(), s.Key, serverName), nil
}

func (s serverEntry) remove(text string) (string, error) {
	if state, err := s.state(text); err != nil || state == absent || state == tailored {
		return text, err
	}
	if isTOML(s.path) {
		return removeTable(s.path, text)
	}
	root, err := parseSettings(text, s.Key)
	if err != nil {
		return "", err
	}
	return root.get(s.Key, serverName).cut(), nil
}
