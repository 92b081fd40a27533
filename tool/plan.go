package tool

// Planner is a Tool that can say what a call would do, before it runs, so
// that hooks judge the deed and not only the input.
type Planner interface {
	// Plan is given input that meets the schema. It must have no effects.
	// An error refuses the input as invalid.
	Plan(in Input) (Plan, error)
}

// Plan is what a call would do.
type Plan struct {
	Input   Input    // the input that will run: the one given, or that with defaults filled in
	Command []string // the program and arguments that it would start, if any
	Shell   string   // in place of Command: text that a shell would run
	Dir     string   // where the command would start; empty for the workspace root
	Env     []string // each NAME=value that is set for the command
	Masked  bool     // a ${VAR} in Command, Env, Dir or URLs stands for a value that is kept back
	Opaque  bool     // Shell is in a language that is only partly understood, so it may run anything

	URLs []string // the addresses that it would contact

	// Files, as the input names them: from the workspace root, or absolute.
	Reads, Writes []string
	Searches      bool     // Reads are where it lists or searches, not files that it returns
	Globs         bool     // Reads may be patterns, which the tool expands
	Filters       []string // globs that pick the files whose text it searches, under Reads

	// Unknown says why the fields above could not be worked out, if they could not. No hook can then judge the call.
	Unknown error
}
