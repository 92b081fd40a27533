package connect

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// runsHook reports whether a command line runs `basisd hook AGENT`, by any path and with any flags.
func (a agent) runsHook(line string) bool {
	const flags = `\s+(-[^;&|]*\s)?`
	return regexp.MustCompile(`(^|[\s/"';&|(])basisd["']?` + flags + `hook` + flags + a.name + `\b`).MatchString(line)
}

// hooksIn returns the entries of an event's list that run our hook, whoever wrote them.
func (a agent) hooksIn(list *node) (entries []*node) {
	if list == nil {
		return nil
	}
	for _, item := range list.items {
		if a.runsHook(item.get("command").string()) {
			entries = append(entries, item)
		}
		entries = append(entries, a.hooksIn(item.get("hooks"))...)
	}
	return entries
}

// isOurs reports whether an entry's command is one that connect may change or take out.
func (a agent) isOurs(entry *node) bool {
	return slices.Contains([]string{a.hookLine(false), a.hookLine(true), "basisd hook " + a.name}, entry.get("command").string())
}

// reviewHooks says which of a file's entries are the user's own, and where one lets calls through.
func (a agent) reviewHooks(path string) (notes, warnings []string) {
	text, _, _ := read(path)
	root, _ := a.parseHooks(strings.TrimPrefix(text, bom))
	for _, event := range a.events {
		hook := fmt.Sprintf("%s hook in %s", event, path)
		for _, entry := range a.hooksIn(root.get("hooks", event)) {
			if !a.isOurs(entry) {
				notes = append(notes, fmt.Sprintf("The %s is set up by hand, and stays as it is: %s", hook, entry.get("command").string()))
			}
			for _, gap := range a.gaps(entry) {
				warnings = append(warnings, fmt.Sprintf("the %s %s", hook, gap))
			}
		}
	}
	return notes, warnings
}

// gaps says how an entry lets a call run unjudged, and what closes each gap.
func (a agent) gaps(entry *node) (gaps []string) {
	group := entry
	if entry.parent.key == "hooks" {
		group = entry.parent.parent
	}
	if matcher := group.get("matcher").string(); !slices.Contains([]string{"", "*", ".*"}, matcher) {
		gaps = append(gaps, fmt.Sprintf(`has the matcher %q, so other tools are not guarded: take the matcher out`, matcher))
	}
	if timeout, err := strconv.ParseFloat(entry.get("timeout").source(), 64); err == nil && timeout < float64(a.timeout()) {
		gaps = append(gaps, fmt.Sprintf("has a timeout of %v, and a call runs once that is up: make it %d", timeout, a.timeout()))
	}
	if a.name == "cursor" && entry.get("failClosed").source() != "true" {
		gaps = append(gaps, `lacks "failClosed": true, so a call runs if the hook fails: add it`)
	}
	return gaps
}
