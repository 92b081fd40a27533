package connect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// hookTimeout, in seconds, is above the deadline that `basisd hook` keeps: an agent lets a call run once its hook times out.
const hookTimeout = 60

// timeout is hookTimeout in the agent's own unit.
func (a agent) timeout() int {
	if a.name == "gemini" {
		return hookTimeout * 1000
	}
	return hookTimeout
}

// hookLine is the hook's command. Codex trusts it by its exact text, so a change
// here switches the hook off for everyone who connects again, until they trust it anew.
//
// Only exit status 2 blocks a call, so a crash must become one. The user's shell
// may not be sh, and an agent that cannot write its request may go ahead without us.
func (a agent) hookLine(optional bool) string {
	missing := "echo basisd is not on PATH, and every tool call needs it. Install it with make install in a clone of basisd. >&2; exit 2"
	if optional && a.name == "cursor" {
		missing = `echo "{\"permission\":\"allow\"}"; exit 0` // with failClosed, silence may block
	} else if optional {
		missing = "exit 0"
	}
	return fmt.Sprintf("sh -c 'command -v basisd >/dev/null || { cat >/dev/null; %s; }; basisd hook %s || exit 2'", missing, a.name)
}

func (a agent) hookEntry(line string) string {
	switch a.name {
	case "cursor":
		return fmt.Sprintf(`{"command":%s,"timeout":%d,"failClosed":true}`, quote(line), a.timeout())
	case "gemini":
		return fmt.Sprintf(`{"matcher":"*","hooks":[{"name":"basisd","type":"command","command":%s,"timeout":%d}]}`, quote(line), a.timeout())
	}
	return fmt.Sprintf(`{"matcher":"*","hooks":[{"type":"command","command":%s,"timeout":%d}]}`, quote(line), a.timeout())
}

// parseHooks parses a settings file, and checks the parts that hooks go into.
func (a agent) parseHooks(text string) (*node, error) {
	root, err := parseSettings(text, "hooks")
	for _, event := range a.events {
		err = errors.Join(err, root.get("hooks", event).expect('[', "hooks."+event))
	}
	return root, err
}

// ourHook returns the first entry of an event's list that has our command.
func (a agent) ourHook(list *node) *node {
	entries := a.hooksIn(list)
	if i := slices.IndexFunc(entries, a.isOurs); i >= 0 {
		return entries[i]
	}
	return nil
}

// addHooks puts our hook last in each event's list. One that is there keeps its place, and the user's changes.
func (a agent) addHooks(text string, optional bool) (string, error) {
	if root, err := a.parseHooks(text); err == nil && a.name == "cursor" && root.get("version") == nil {
		text = root.put("1", "version")
	}
	line := a.hookLine(optional)
	for _, event := range a.events {
		root, err := a.parseHooks(text)
		if err != nil {
			return "", err
		}
		list := root.get("hooks", event)
		switch ours := a.ourHook(list); {
		case list == nil:
			text = root.put("["+a.hookEntry(line)+"]", "hooks", event)
		case len(a.hooksIn(list)) == 0:
			text = list.put(a.hookEntry(line))
		case ours != nil && ours.get("command").string() != line:
			text = ours.get("command").set(quote(line))
		}
	}
	return text, nil
}

func (a agent) removeHooks(text string) (string, error) {
	for removed := false; ; removed = true {
		root, err := a.parseHooks(text)
		if err != nil {
			return "", err
		}
		var ours *node
		for _, event := range a.events {
			if ours == nil {
				ours = a.ourHook(root.get("hooks", event))
			}
		}
		if ours == nil {
			if removed && len(root.items) == 1 && root.get("version") != nil && !strings.Contains(text, "/") {
				return root.cut(), nil // a version of nothing, and no comment either
			}
			return text, nil
		}
		if list := ours.parent; list.key == "hooks" && len(list.items) == 1 {
			ours = list.parent // the group, whose matcher would be left with nothing to run
		}
		text = ours.cut()
	}
}
