package action

import (
	"slices"
	"strings"
)

// This file has the programs whose arguments do not fit the table in programs.go.

const gitValued names = "-C -c --git-dir --work-tree --namespace"

func (t *tracer) git(args []word) {
	opts, command := leadingOptions(args, gitValued)
	if len(command) == 0 {
		return
	}
	for _, dir := range opts.values("-C") {
		t.chdir(dir)
	}
	if p, ok := gitCommands[command[0].text]; ok {
		t.operate(p, command[1:])
	} else if command[0].text == "checkout" {
		t.checkout(command[1:])
	}
}

// checkout tells a file from a revision by a -- before it, or else by its being on disk.
func (t *tracer) checkout(args []word) {
	if at := slices.IndexFunc(args, func(w word) bool { return w.text == "--" }); at >= 0 {
		t.touchAll(args[at+1:], write)
		return
	}
	_, operands := allOptions(args, "-b -B --orphan")
	for _, operand := range operands {
		for _, file := range t.matches(operand) {
			if _, err := t.lstat(file.under(t.dir).text); t.look(1) && err == nil {
				t.touch(file, write)
			}
		}
	}
}

func (t *tracer) dd(args []word) {
	for _, arg := range args {
		if strings.HasPrefix(arg.text, "if=") {
			t.touch(arg.from(len("if=")), read)
		} else if strings.HasPrefix(arg.text, "of=") {
			t.touch(arg.from(len("of=")), write)
		}
	}
}

// curl sends the file that a value names as @FILE, NAME=@FILE or NAME=<FILE.
func (t *tracer) curl(args []word) {
	opts, _ := allOptions(args, curl.valued)
	for _, value := range opts.values(curlData) {
		at := strings.IndexAny(value.text, "@<")
		if at == 0 || at > 0 && value.text[at-1] == '=' {
			file := value.from(at + 1)
			if file.known() {
				file.text, _, _ = strings.Cut(file.text, ";")
			}
			t.touchAll([]word{file}, read)
		}
	}
	t.operate(curl, args)
}

// jq has options that take two values.
func (t *tracer) jq(args []word) {
	var rest []word
	for i := 0; i < len(args); i++ {
		switch pair := i+2 < len(args); {
		case pair && names("--rawfile --slurpfile").has(args[i].text):
			t.touch(args[i+2], read)
			i += 2
		case pair && names("--arg --argjson").has(args[i].text):
			i += 2
		default:
			rest = append(rest, args[i])
		}
	}
	t.operate(jq, rest)
}

// rsync is cp, but that it can empty its target, and that HOST:PATH is no file here.
func (t *tracer) rsync(args []word) {
	opts, operands := allOptions(args, "-e -f --rsh --filter --exclude --include --exclude-from --include-from --files-from")
	if len(operands) < 2 || opts.has("-n --dry-run") {
		return
	}
	how, target := write, operands[len(operands)-1]
	if slices.ContainsFunc(opts, func(o option) bool { return strings.HasPrefix(o.name, "--del") }) {
		how = remove
	}
	for _, source := range operands[:len(operands)-1] {
		if !isRemote(source) {
			t.touch(source, read)
		}
		switch {
		case isRemote(target):
		case strings.HasSuffix(source.text, "/"): // what is in it
			t.touch(target, how&^itself)
		default:
			t.deliver([]word{source, target}, nil, how)
		}
	}
}

func isRemote(w word) bool {
	first, _, _ := strings.Cut(w.text, "/")
	return strings.Contains(first, ":")
}
