package action

import (
	"slices"
	"strings"
)

// run lists a simple command, and follows it if it is of a program that we know.
func (t *tracer) run(argv []word) {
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
	if !t.spend(size + len(t.stdin.text)) {
		return
	}
	t.listCommand(command)

	printed := t.stdout.len()
	t.depth++
	t.follow(name, args)
	t.depth--
	if t.stdout != nil && t.stdout.len() == printed && !silent.has(name) { // what it runs has not spoken for it
		t.print(t.printed(name, args))
	}
}

func (t *tracer) listCommand(command []string) {
	key, stdin := strings.Join(command, "\x00"), t.stdin.text
	if stdin == piped.text {
		stdin = ""
	} else if stdin != "" {
		key += "\x00<" + stdin
	}
	if t.repeats > 0 && t.seen[key] {
		return
	}
	if stdin != "" {
		if t.Stdin == nil {
			t.Stdin = map[int]string{}
		}
		t.Stdin[len(t.Commands)] = stdin
	}
	t.Commands, t.seen[key] = append(t.Commands, command), true
}

func (t *tracer) shell(args []word) {
	t.errexit, t.tested = false, false
	t.inherit()
	t.setOptions(args)
	opts, operands := leadingOptions(plusAsMinus(args), "-o -O --rcfile --init-file")
	if len(operands) > 0 && operands[0].text == "-" {
		operands = operands[1:]
	}
	switch {
	case opts.has("--version --help"), opts.has("-n") && !slices.ContainsFunc(args, undoesN): // it runs nothing
	case opts.has("-c"):
		if len(operands) > 1 {
			t.set("0", operands[1])
			t.set(arguments, operands[2:]...)
		}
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

func undoesN(arg word) bool {
	return strings.HasPrefix(arg.text, "+") && strings.Contains(arg.text, "n")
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

// sourceFile reads a file that may set any variable.
func (t *tracer) sourceFile(args []word) {
	switch {
	case len(args) == 0 || args[0].setup:
	case isStream(args[0]):
		t.scriptFile(args[0])
	default:
		t.touch(args[0], read)
		t.forgetAll()
	}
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
	if text.text == piped.text && !text.setup {
		t.Opaque = true
	} else {
		t.script(text)
	}
}
