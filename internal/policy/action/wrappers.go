package action

import (
	"strings"
)

// wrapper describes a program that runs the command in its arguments.
type wrapper struct {
	valued  names // options that take a value
	flags   names // long options that are known to take none
	verbs   names // if it has any, it runs a command only after one of these
	chdir   names // those whose value is where the command starts
	text    names // those whose value is shell text
	inert   names // options with which it runs nothing
	shell   names // options with which, given no command, it starts a shell
	skip    int   // operands before the command
	assigns bool  // NAME=value may come before the command
	joins   bool  // it joins the command into text for a shell
	builtin bool  // the command runs in this shell, so a cd lasts
}

// The runners of package managers.
var (
	node = wrapper{
		valued: "-p -c -w -C --package --call --workspace --filter --dir", flags: "--yes --no --no-install",
		text: "-c --call", chdir: "-C --dir",
	}
	python = wrapper{
		valued: "-p -w --python --with --from --extra --group --project --directory",
		flags:  "--frozen --locked --no-sync", chdir: "--directory",
	}
)

func (w wrapper) after(verbs names) wrapper {
	w.verbs = verbs
	return w
}

var wrappers = map[string]wrapper{
	"npx": node, "bunx": node, "pnpx": node, "uvx": python,
	"npm": node.after("exec x"), "pnpm": node.after("exec dlx"), "yarn": node.after("exec dlx"), "bundle": {verbs: "exec"},
	"uv": python.after("run"), "poetry": python.after("run"), "pipenv": python.after("run"), "pdm": python.after("run"),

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
	"sudo": {
		valued: "-u -g -h -p -r -t -C -D -R -T -U --user --group --chdir", chdir: "-D --chdir", inert: "-l", shell: "-s -i", assigns: true,
	},
	"taskset": {skip: 1, inert: "-p"},
	"time":    {valued: "-f -o --format --output"},
	"timeout": {valued: "-k -s --kill-after --signal", flags: "--foreground --preserve-status", skip: 1},
	"watch":   {valued: "-n --interval", joins: true},
}

func (t *tracer) unwrap(w wrapper, args []word) {
	opts, command := leadingOptions(args, w.valued)
	if w.verbs != "" && len(command) > 0 && w.verbs.has(command[0].text) {
		more, rest := leadingOptions(command[1:], w.valued)
		opts, command = append(opts, more...), rest
		t.runWrapped(w, opts, command)
	} else if w.verbs == "" {
		t.runWrapped(w, opts, command)
	}
	// A long option that we do not know may have taken the next word, so that is tried too.
	if len(opts) > 0 && len(command) > 1 {
		last := opts[len(opts)-1]
		if strings.HasPrefix(last.name, "--") && last.value.text == "" &&
			!(w.valued + " " + w.flags).has(last.name) && t.within(t.depth, maxDepth) {
			w.valued += " " + names(last.name)
			t.depth++
			t.repeat(func() { t.unwrap(w, args) })
			t.depth--
		}
	}
}

func (t *tracer) runWrapped(w wrapper, opts options, command []word) {
	if opts.has(w.inert) {
		return
	}
	command = command[min(w.skip, len(command)):]
	outer := t.scope
	for w.assigns && len(command) > 0 && isAssignment(command[0]) {
		t.setenv(command[0])
		command = command[1:]
	}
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

// su runs the text of its -c, wherever that stands, or else a shell.
func (t *tracer) su(args []word) {
	opts, operands := allOptions(args, "-c -g -G -s -u --command --group --shell --user")
	switch text := opts.values("-c --command"); {
	case len(text) > 0:
		t.script(text[len(text)-1])
	case opts.has("-u --user"): // runuser's other form
		t.run(operands)
	default:
		t.scriptOnStdin()
	}
}
