package host

// PrivateCopy says that a workspace is a copy of someone else's code, and so that nothing in it is trusted.
type PrivateCopy struct {
	Name, Kind      string // of the source, as a run's first event gives them
	Tenant, Session string // for the audit log

	// Snapshot is the copy as it was made, outside it. Every file that the workspace
	// obeys is read from there, so nothing that runs in the copy can edit its own guard.
	Snapshot string

	// Scratch is a folder outside the copy, for its programs' homes and temporary files.
	Scratch string

	Sandbox Sandbox
}

// Sandbox says how a private copy's programs are confined.
type Sandbox struct {
	Kind    string   // "bubblewrap", "landlock" or "none"; if empty, no program may start
	Network bool     // programs may use it, and the copy's URLs are contacted
	Env     []string // names or globs of the only variables that the copy's files may read
	Expose  []string // further folders that programs may read
}

// WithPrivateCopy opens the workspace as a private copy. It has no memory, and its model config is ignored.
func (b WorkspaceBuilder) WithPrivateCopy(c PrivateCopy) WorkspaceBuilder {
	c.Sandbox.Env, c.Sandbox.Expose = appended(nil, c.Sandbox.Env...), appended(nil, c.Sandbox.Expose...)
	b.copy = &c
	return b
}
