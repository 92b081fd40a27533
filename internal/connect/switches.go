package connect

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// hookSwitch is a setting that stops an agent from running any hook.
type hookSwitch struct {
	files []string // in the agent's folder, the strongest first
	keys  []string
	off   bool // the value that does it
}

// switchedOff names each setting that keeps the agent from running our hook.
func (a agent) switchedOff(r Request, project, user files) []string {
	s := a.hookSwitch
	var paths, found []string
	for _, name := range s.files {
		paths = append(paths, filepath.Join(filepath.Dir(project.hooks), name))
	}
	if len(s.files) > 0 { // only the weakest has its like among the user's files
		paths = append(paths, filepath.Join(filepath.Dir(user.hooks), s.files[len(s.files)-1]))
	}
	overruled := false
	for _, path := range slices.Compact(paths) {
		text, _, _ := read(path)
		settings, _ := decode(path, []byte(text))
		switch value := dig(settings, s.keys...); {
		case value == s.off && !overruled:
			found = append(found, fmt.Sprintf("%s: %s is %t", path, strings.Join(s.keys, "."), s.off))
		case value == !s.off:
			overruled = !r.User // which is for other projects too
		}
		disabled, _ := dig(settings, "hooksConfig", "disabled").([]any)
		if a.name == "gemini" && slices.ContainsFunc(disabled, a.namesHook) {
			found = append(found, path+": hooksConfig.disabled lists basisd")
		}
	}
	return found
}

// namesHook reports whether Gemini CLI takes a value for our hook. One with no name goes by its command.
func (a agent) namesHook(value any) bool {
	name, _ := value.(string)
	return name == "basisd" || a.runsHook(name)
}
