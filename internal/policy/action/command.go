package action

import "strings"

// run lists a simple command, and follows it if it is of a program that we know.
func (t *tracer) run(argv []word) {
	t.found = nil
	if len(argv) == 0 || !t.within(t.depth, maxDepth) {
		return
	}
	name, certain := argv[0].base()
	t.Opaque = t.Opaque || !certain
	args := argv[1:]
	command, size := append(make([]string, 0, len(argv)), name), len(name)
	for _, arg := range args {
		if !arg.implied {
			command, size = append(command, arg.text), size+len(arg.text)+1
		}
	}
	if !t.spend(size) {
		return
	}
	if key := strings.Join(command, "\x00"); t.repeats == 0 || !t.seen[key] {
		t.Commands, t.seen[key] = append(t.Commands, command), true
	}

	t.depth++
	t.follow(name, args)
	t.depth--
}

func (t *tracer) follow(name string, args []word) {
	switch name {
	case "cd", "pushd", "popd":
		t.navigate(name, args)
	case "set":
		t.setOptions(args)
		t.after = either(t.place)
	case "exit":
		t.after = outcome{}
	case "break", "continue", "return":
		t.leave()
	case "eval":
		t.Opaque = true
		t.script(joined(args))
	case "trap":
		if _, operands := leadingOptions(args, ""); len(operands) > 1 && operands[0].text != "-" {
			t.subshell(func() { t.script(operands[0]) })
		}
	case "source", ".":
		if len(args) > 0 {
			t.scriptFile(args[0])
		}
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "fish", "csh", "tcsh":
		t.subshell(func() { t.shell(args) })
	case "find":
		t.find(args)
	case "xargs":
		t.xargs(args)
	case "git":
		t.subshell(func() { t.git(args) })
	case "apply_patch", "applypatch":
		t.applyPatch(args)
	case "su", "runuser":
		t.subshell(func() { t.su(args) })
	case "parallel":
		t.parallel(args)
	case "curl":
		t.curl(args)
	case "jq":
		t.jq(args)
	case "rsync":
		t.rsync(args)
	case "dd":
		t.dd(args)
	default:
		if w, ok := wrappers[name]; ok {
			t.unwrap(w, args)
		} else if p, ok := programs[name]; ok {
			t.operate(p, args)
		}
	}
}

func (t *tracer) shell(args []word) {
	t.errexit, t.tested = false, false
	t.setOptions(args)
	opts, operands := leadingOptions(plusAsMinus(args), "-o -O --rcfile --init-file")
	if len(operands) > 0 && operands[0].text == "-" {
		operands = operands[1:]
	}
	switch {
	case opts.has("-n --version --help"): // it runs nothing
	case opts.has("-c"):
		if len(operands) > 0 {
			t.script(operands[0])
		}
	case len(operands) == 0 || opts.has("-s"):
		t.scriptOnStdin()
	default:
		// What is unknown and not last may be options, and -c among them.
		t.Opaque = t.Opaque || operands[0].implied || len(operands) > 1 && operands[0].tail == len(operands[0].text)
		t.scriptFile(operands[0])
	}
}

// plusAsMinus respells a shell's +e and +o, which are read as -e and -o are.
func plusAsMinus(args []word) []word {
	respelled := make([]word, len(args))
	for i, arg := range args {
		if respelled[i] = arg; len(arg.text) > 1 && arg.text[0] == '+' {
			respelled[i].text = "-" + arg.text[1:]
		}
	}
	return respelled
}

// scriptFile does not look inside a file: a script is a program like any other.
func (t *tracer) scriptFile(file word) {
	switch {
	case file.text == "/dev/stdin":
		t.scriptOnStdin()
	case isStream(file):
		t.Opaque = true
	default:
		t.touch(file, read)
	}
}

func (t *tracer) scriptOnStdin() {
	text := t.stdin
	t.stdin = word{}
	if text.text == piped.text {
		t.Opaque = true
	} else {
		t.script(text)
	}
}
