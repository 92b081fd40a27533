package host

// HookVariables returns patterns, as for path.Match, of the variables that the workspace's hooks take from this process's environment.
func (w *Workspace) HookVariables() (patterns []string) {
	if v, err := w.catalog.current(); err == nil {
		for _, p := range v.chain {
			patterns = append(patterns, p.Program().Variables()...)
		}
	}
	return patterns
}
