package tenancy

// Abilities is what a caller can do in a tenant, so that a front end need not offer what would be refused.
type Abilities struct {
	Local, Visitor bool
	Home           string // its root, if the caller reaches one
	Folders, Git   bool   // as sources of sessions
	ReadOnly       bool
	Model          string
	NoModel        *Error // what a message would get
}

// Abilities returns the caller's.
func (t *Tenant) Abilities() Abilities {
	s, local := t.service, t.caller.local
	a := Abilities{
		Local: local, Visitor: t.caller.IsVisitor(), ReadOnly: s.ReadOnly, Model: s.Model.ID, NoModel: s.noModel(t.caller),
		Folders: s.Folders && (local || len(t.Roots) > 0), Git: s.Git && (local || len(t.GitPrefixes) > 0),
	}
	if h := t.home(); h != nil {
		a.Home = h.Root
	}
	return a
}
