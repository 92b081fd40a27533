package action

import (
	"slices"
	"strings"
)

// handlers has the commands whose arguments fit no table.
var handlers = map[string]func(t *tracer, name string, args []word){}

// groups has each start of a subcommand's name in the tables, such as "docker" and "docker compose".
var groups = map[string]bool{}

// The handlers lead back to the table, so it cannot be a literal.
func init() {
	named := func(all string, handle func(*tracer, string, []word)) {
		for name := range strings.FieldsSeq(all) {
			handlers[name] = handle
		}
	}
	plain := func(all string, handle func(*tracer, []word)) {
		named(all, func(t *tracer, _ string, args []word) { handle(t, args) })
	}
	apart := func(all string, handle func(*tracer, []word)) {
		plain(all, func(t *tracer, args []word) { t.subshell(func() { handle(t, args) }) })
	}
	named("cd pushd popd", (*tracer).navigate)
	named("read mapfile readarray getopts unset", (*tracer).input)
	plain("set", (*tracer).setBuiltin)
	plain("shift", (*tracer).shift)
	plain("printf", (*tracer).printfInto)
	plain("exit", func(t *tracer, _ []word) { t.after = outcome{} })
	plain("break continue return", func(t *tracer, _ []word) { t.leave() })
	plain("eval", func(t *tracer, args []word) { t.script(joined(args)) })
	plain("trap", (*tracer).trap)
	plain("source .", (*tracer).sourceFile)
	plain("mkdir", (*tracer).mkdir)
	apart("sh bash zsh dash ksh ash mksh fish csh tcsh", (*tracer).shell)
	apart("su runuser", (*tracer).su)
	apart("git", (*tracer).git)
	plain("ssh", (*tracer).ssh)
	plain("find", (*tracer).find)
	plain("fd fdfind", (*tracer).fd)
	plain("xargs", (*tracer).xargs)
	plain("parallel", (*tracer).parallel)
	plain("apply_patch applypatch", (*tracer).applyPatch)
	plain("awk gawk mawk nawk", (*tracer).awk)
	plain("jq", (*tracer).jq)
	plain("yq", (*tracer).yq)
	plain("dd", (*tracer).dd)
	plain("tar", (*tracer).tar)
	plain("zip", (*tracer).zip)
	plain("http https", (*tracer).httpie)
	addGroups(programs)
	addGroups(wrappers)
	addGroups(transfers)
	addGroups(interpreters)
}

func addGroups[T any](table map[string]T) {
	for name := range table {
		for at := strings.LastIndexByte(name, ' '); at > 0; at = strings.LastIndexByte(name[:at], ' ') {
			groups[name[:at]] = true
		}
	}
}

func understood(name string) bool {
	_, program := programs[name]
	_, wrapper := wrappers[name]
	_, transfer := transfers[name]
	_, interpreter := interpreters[name]
	return program || wrapper || transfer || interpreter || handlers[name] != nil || groups[name]
}

func (t *tracer) follow(name string, args []word) {
	if handle := handlers[name]; handle != nil {
		handle(t, name, args)
	} else {
		t.followTables(name, args)
	}
}

func (t *tracer) followTables(name string, args []word) {
	name, args = subcommand(name, args)
	if w, ok := wrappers[name]; ok {
		t.unwrap(w, args)
	} else if p, ok := programs[name]; ok {
		t.operate(p, args)
	} else if c, ok := transfers[name]; ok {
		t.transfer(c, args)
	} else if in, ok := interpreters[strings.TrimRight(name, "0123456789.")]; ok {
		t.interpret(in, args)
	}
}

// subcommand returns the longest name in the tables that a command starts with, and its other arguments.
// A word between an option and a subcommand is that option's value, and is joined to it.
func subcommand(name string, args []word) (string, []word) {
	found, rest := name, args
	var globals []word
	for i := 0; i < len(args) && groups[name] && args[i].text != "--"; i++ {
		switch arg, longer := args[i], name+" "+args[i].text; {
		case isOption(arg):
			globals = append(globals, arg)
		case understood(longer):
			name = longer
			found, rest = name, slices.Concat(globals, args[i+1:])
		case i > 0 && isOption(args[i-1]) && !strings.Contains(args[i-1].text, "="):
			globals[len(globals)-1] = withValue(args[i-1], arg)
		default:
			return found, rest
		}
	}
	return found, rest
}

// withValue spells an option and its value as one word, which needs no table to be read.
func withValue(option, value word) word {
	if len(option.text) == 2 {
		option.text = "-" + option.text // take reads --C=x as -C
	}
	return join([]word{option, value}, "=")
}
