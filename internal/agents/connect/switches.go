package connect

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// switchedOff names each setting that keeps the agent from running our hook: in this project or, for the user's settings, in any.
func (p Project) switchedOff(anywhere bool) (found []string) {
	s := p.Settings.Switch
	if s.Keys == nil {
		return nil
	}
	var paths []string
	for _, name := range s.Project {
		paths = append(paths, filepath.Join(p.dir(), name))
	}
	overruled := false
	for _, path := range slices.Compact(append(paths, filepath.Join(filepath.Dir(p.user.Hooks), s.User))) {
		switch value := valueAt(path, s.Keys...); {
		case value == s.Off && !overruled:
			found = append(found, fmt.Sprintf("%s: %s is %t", path, strings.Join(s.Keys, "."), s.Off))
		case value == !s.Off:
			overruled = !anywhere
		}
		if skipped, _ := valueAt(path, s.List...).([]any); slices.ContainsFunc(skipped, p.namesHook) {
			found = append(found, fmt.Sprintf("%s: %s lists basisd", path, strings.Join(s.List, ".")))
		}
	}
	return found
}

// namesHook reports whether a value stands for our hook. One with no name goes by its command.
func (p Project) namesHook(value any) bool {
	name, _ := value.(string)
	return name == "basisd" || runsHook(p.Agent, name)
}
