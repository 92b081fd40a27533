package connect

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/basisd/basisd/internal/agents"
)

// mode is how a hook behaves.
type mode int

const (
	required mode = iota // without basisd, every call is blocked
	optional             // without basisd, the agent works on
	standby              // that, and it acts only in connected repositories
)

var modes = []mode{required, optional, standby}

// hookLine is the hook's command. Codex trusts it by its exact text, so a change
// here switches the hook off for everyone who connects again, until they trust it anew.
//
// Only exit status 2 blocks a call, so a crash must become one. The user's shell
// may not be sh, and an agent that cannot write its request may go ahead without us.
func hookLine(a *agents.Agent, m mode) string {
	prints := func(answer string) string {
		if answer == "" {
			return ""
		}
		return "echo " + strconv.Quote(answer) + "; "
	}
	missing, flags := prints(a.Settings.Hook.Leave)+"exit 0", ""
	switch m {
	case required:
		missing = prints(a.Settings.Hook.Refusal) +
			"echo basisd is not on PATH, and every tool call needs it. Install it with make install in a clone of basisd. >&2; exit 2"
	case standby:
		flags = " --standby"
	}
	return fmt.Sprintf("sh -c 'command -v basisd >/dev/null || { cat >/dev/null; %s; }; basisd hook %s%s || exit 2'",
		missing, a.Name, flags)
}

// isOurs reports whether a command is one that connect may change or take out.
func isOurs(a *agents.Agent, line string) bool {
	return line == "basisd hook "+a.Name || slices.ContainsFunc(modes, func(m mode) bool { return line == hookLine(a, m) })
}

// runsHook reports whether a command line runs `basisd hook AGENT`, by any path and with any flags.
func runsHook(a *agents.Agent, line string) bool {
	const flags = `\s+(-[^;&|]*\s)?`
	return isOurs(a, line) || strings.Contains(line, "basisd") &&
		regexp.MustCompile(`(^|[\s/"';&|(])basisd["']?`+flags+`hook`+flags+a.Name+`\b`).MatchString(line)
}

// weakening are the keys with which an entry does not wait for the hook, or does not always run it.
var weakening = []string{"async", "asyncRewake", "if", "once"}

// hookEntries is our hook in a settings file: an entry for each event.
type hookEntries struct {
	*agents.Agent
	mode mode
}

func (h hookEntries) parse(text string) (*node, error) {
	root, err := parseSettings(text, "hooks")
	for _, event := range h.Events {
		err = errors.Join(err, root.get("hooks", event.Name).expect('[', "hooks."+event.Name))
	}
	return root, err
}

// find returns the first entry in a list, or in its groups, whose command passes a test.
func (h hookEntries) find(list *node, test func(*agents.Agent, string) bool) *node {
	if list == nil {
		return nil
	}
	for _, item := range list.items {
		if test(h.Agent, item.get(h.Settings.Hook.Command).string()) {
			return item
		}
		if entry := h.find(item.get("hooks"), test); entry != nil {
			return entry
		}
	}
	return nil
}

// add puts our hook last in each event's list. One that is there keeps its place, and is brought up to date.
func (h hookEntries) add(text string) (string, error) {
	if root, err := h.parse(text); err == nil && h.Settings.Hook.Versioned && root.get("version") == nil {
		text = root.put("1", "version")
	}
	for _, event := range h.Events {
		for before := "?"; text != before; { // each edit leaves the parsed text out of date
			root, err := h.parse(text)
			if err != nil {
				return "", err
			}
			before, text = text, cmp.Or(h.nextEdit(root, event), text)
		}
	}
	return text, nil
}

// nextEdit returns the text one step nearer to having our hook for an event, or "" if it is there.
func (h hookEntries) nextEdit(root *node, event agents.Event) string {
	format, list, m := h.Settings.Hook, root.get("hooks", event.Name), h.mode
	if event.Phase == agents.BatchEnded { // to block that would end the turn before the model could say what is missing
		m = max(m, optional)
	}
	line := hookLine(h.Agent, m)
	entry := fmt.Sprintf(format.JSON, quote(line))
	item := entry
	if format.Grouped {
		item = `{"matcher":"*","hooks":[` + entry + `]}`
	}
	ours := h.find(list, isOurs)
	switch {
	case list == nil:
		return root.put("["+item+"]", "hooks", event.Name)
	case h.find(list, runsHook) == nil:
		return list.put(item)
	case ours == nil:
		return ""
	case ours.get(format.Command).string() != line:
		return ours.get(format.Command).set(quote(line))
	}
	for _, key := range weakening {
		if ours.get(key) != nil {
			return ours.get(key).cut()
		}
	}
	if wanted, _ := parseJSON(entry); format.FailsShut != "" && ours.get(format.FailsShut) == nil {
		return ours.put(wanted.get(format.FailsShut).source(), format.FailsShut)
	}
	return ""
}

func (h hookEntries) remove(text string) (string, error) {
	for removed := false; ; removed = true {
		root, err := h.parse(text)
		if err != nil {
			return "", err
		}
		var ours *node
		for _, event := range h.Events {
			ours = cmp.Or(ours, h.find(root.get("hooks", event.Name), isOurs))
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
