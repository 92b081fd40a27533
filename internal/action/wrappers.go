package action

import (
	"slices"
	"strings"
)

// wrapper describes a program that runs the command in its arguments.
type wrapper struct {
	valued  names // options that take a value
	chdir   names // those whose value is where the command starts
	text    names // those whose value is shell text
	inert   names // options with which it runs nothing
	shell   names // options with which, given no command, it starts a shell
	skip    int   // operands before the command
	assigns bool  // NAME=value may come before the command
	joins   bool  // it joins the command into text for a shell
	builtin bool  // the command runs in this shell, so a cd lasts
}

var wrappers = map[string]wrapper{
	"builtin":    {builtin: true},
	"busybox":    {},
	"caffeinate": {valued: "-t -w"},
	"chrt":       {skip: 1, inert: "-p"},
	"command":    {inert: "-v -V", builtin: true},
	"doas":       {valued: "-u -C", shell: "-s"},
	"env":        {valued: "-u --unset -C --chdir -S --split-string", chdir: "-C --chdir", text: "-S --split-string", assigns: true},
	"exec":       {valued: "-a"},
	"flock":      {valued: "-w --timeout -E", skip: 1},
	"ionice":     {valued: "-c -n --class --classdata", inert: "-p"},
	"nice":       {valued: "-n --adjustment"},
	"nohup":      {},
	"setsid":     {},
	"stdbuf":     {valued: "-i -o -e --input --output --error"},
	"strace":     {valued: "-e -o -p -s -u -E -P"},
	"sudo":       {valued: "-u -g -h -p -r -t -C -D -R -T -U --user --group --chdir", chdir: "-D --chdir", inert: "-l", shell: "-s -i", assigns: true},
	"taskset":    {skip: 1, inert: "-p"},
	"time":       {valued: "-f -o --format --output"},
	"timeout":    {valued: "-k -s --kill-after --signal", skip: 1},
	"watch":      {valued: "-n --interval", joins: true},
}

func (t *tracer) unwrap(w wrapper, args []word) {
	opts, command := leadingOptions(args, w.valued)
	if opts.has(w.inert) {
		return
	}
	command = command[min(w.skip, len(command)):]
	for w.assigns && len(command) > 0 && isAssignment(command[0]) {
		command = command[1:]
	}
	outer := t.scope
	for _, dir := range opts.values(w.chdir) {
		t.chdir(dir)
	}
	switch text := opts.values(w.text); {
	case len(text) > 0 || w.joins && !opts.has("-x --exec"):
		t.script(joined(append(text, command...)))
	case len(command) > 1 && command[0].text == "-c": // flock FILE -c TEXT
		t.script(command[1])
	case len(command) == 0 && opts.has(w.shell):
		t.scriptOnStdin()
	default:
		t.run(command)
	}
	if !w.builtin {
		t.scope = outer
	}
}

// isAssignment also takes env's lone "-", which clears the environment.
func isAssignment(w word) bool { return w.text == "-" || !w.adrift && strings.Contains(w.text, "=") }

func (t *tracer) xargs(args []word) {
	opts, command := leadingOptions(args, "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars")
	if len(command) == 0 {
		return
	}
	input := piped
	input.files = t.stdin.files
	for _, file := range opts.values("-a --arg-file") {
		t.touch(file, read)
		input.files = nil
	}
	if marks := opts.values("-I -J -i --replace"); len(marks) > 0 {
		command = substitute(command, marks[0].text, input)
	} else {
		input.implied = true
		command = append(slices.Clone(command), input)
	}
	t.subshell(func() {
		t.stdin = word{}
		t.run(command)
	})
}

// substitute marks the arguments in which find or xargs will put a value.
func substitute(command []word, mark string, value word) []word {
	if mark == "" {
		mark = "{}"
	}
	command = slices.Clone(command)
	for i, arg := range command {
		if arg.text == mark {
			command[i] = unknown(mark)
			if command[i].files = value.files; value.files == nil {
				command[i].files = []word{value}
			}
		} else if at := strings.LastIndex(arg.text, mark); at >= 0 {
			command[i].tail = max(arg.tail, at+len(mark))
		}
	}
	return command
}
