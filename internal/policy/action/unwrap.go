package action

import (
	"slices"
	"strings"
)

// wrapper describes a program that runs the command in its arguments.
type wrapper struct {
	valued  names // options that take a value
	flags   names // options that are known to take none
	chdir   names // those whose value is where the command starts
	text    names // those whose value is shell text
	sets    names // those whose value is NAME=value
	program names // those whose value is the command's first word
	inert   names // options with which it runs nothing
	shell   names // options with which, given no command, it starts a shell
	unsets  names // those whose value is a variable that the command does not get
	clears  names // options with which it passes on no variable
	keeps   names // if it has any, the options without which it may pass on none

	after names // if it has any, the command comes only after one of these words
	own   names // its own verbs; any other word is a script's name or a program
	skip  int   // operands before the command
	mixed bool  // more options may follow those

	assigns  bool // NAME=value may come before the command
	joins    bool // it joins the command into text for a shell
	packages bool // the program may have a version after its name
	builtin  bool // the command runs in this shell, so a cd lasts
	remote   bool // the command runs elsewhere
}

func (t *tracer) unwrap(w wrapper, args []word) {
	if w.after != "" {
		var command []word
		if at := slices.IndexFunc(args, func(arg word) bool { return w.after.has(arg.text) }); at >= 0 {
			args, command = args[:at], args[at+1:]
		}
		opts, _ := allOptions(args, w.valued)
		t.runWrapped(w, opts, command)
		return
	}
	t.readings(args, w.valued, w.flags, func(opts options, command []word) {
		command = command[min(w.skip, len(command)):]
		if w.mixed {
			more, rest := leadingOptions(command, w.valued)
			opts, command = slices.Concat(opts, more), rest
		}
		t.runWrapped(w, opts, slices.Concat(opts.values(w.program), command))
	})
}

func (t *tracer) runWrapped(w wrapper, opts options, command []word) {
	if w.own != "" && len(command) > 1 && names("run exec").has(command[0].text) {
		command = command[1:]
	}
	if opts.has(w.inert) || w.own != "" && (len(command) == 0 || !command[0].known() || w.own.has(command[0].text)) {
		return
	}
	outer := t.scope
	if w.remote {
		t.elsewhere(func() { t.start(w, opts, command) })
	} else {
		t.start(w, opts, command)
	}
	if !w.builtin {
		t.scope = outer
	}
}

func (t *tracer) start(w wrapper, opts options, command []word) {
	if opts.has(w.clears) || w.keeps != "" && !opts.has(w.keeps) {
		t.vars = t.blur(t.vars, variables{})
	}
	for _, name := range opts.values(w.unsets) {
		t.overwrite(name, unknown("$"+name.text))
	}
	for _, setting := range opts.values(w.sets) {
		t.setenv(setting)
	}
	for w.assigns && len(command) > 0 && isAssignment(command[0]) {
		t.setenv(command[0])
		command = command[1:]
	}
	for _, dir := range opts.values(w.chdir) {
		t.chdir(dir)
	}
	switch texts := opts.values(w.text); {
	case len(texts) > 0:
		for _, text := range texts[:len(texts)-1] {
			t.subshell(func() { t.script(text) })
		}
		t.script(joined(append(texts[len(texts)-1:], command...)))
	case w.joins && !opts.has("-x --exec"):
		t.script(joined(command))
	case len(command) == 0 && opts.has(w.shell):
		t.scriptOnStdin()
	case len(command) == 0 || isOption(command[0]): // as for a container's own program
	case w.packages:
		t.run(append([]word{unversioned(command[0])}, command[1:]...))
	default:
		t.run(command)
	}
}

// unversioned returns tool@1.2 or tool==1.2 as tool.
func unversioned(w word) word {
	if at := strings.IndexAny(w.text[min(1, len(w.text)):], "@=") + 1; at > 0 && !strings.ContainsAny(w.text[:at], "$`{") {
		return word{text: w.text[:at]}
	}
	return w
}

// elsewhere follows commands that run on another machine or in a container. They touch no file here, and make nothing opaque.
func (t *tracer) elsewhere(follow func()) {
	opaque := t.Opaque
	t.subshell(func() {
		t.place, t.remote = place{dir: unknown("$PWD")}, true
		t.after, t.stdout = either(t.place), nil
		follow()
	})
	t.Opaque = opaque || t.bytes > maxBytes || t.looks > maxLooks
}

func (t *tracer) ssh(args []word) {
	const valued = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w"
	opts, operands := leadingOptions(args, valued)
	if len(operands) == 0 || opts.has("-G") {
		return
	}
	t.contactWord(operands[0])
	_, command := leadingOptions(operands[1:], valued)
	t.elsewhere(func() {
		if len(command) > 0 {
			t.script(joined(command))
		} else {
			t.scriptOnStdin()
		}
	})
}

// isAssignment also takes env's lone "-", which clears the environment.
func isAssignment(w word) bool { return w.text == "-" || !w.adrift && strings.Contains(w.text, "=") }

// su runs the text of its -c, wherever that stands, or else a shell.
func (t *tracer) su(args []word) {
	opts, operands := allOptions(args, "-c -g -G -s -u --command --group --shell --user")
	switch text := opts.values("-c --command"); {
	case len(text) > 0:
		t.inherit()
		t.script(text[len(text)-1])
	case opts.has("-u --user"): // runuser's other form
		t.run(operands)
	default:
		t.scriptOnStdin()
	}
}
