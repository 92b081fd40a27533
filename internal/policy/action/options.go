package action

import "strings"

// names is a list of options with spaces between, such as "-n --lines".
type names string

func (n names) has(name string) bool {
	for from := 0; name != ""; {
		at := strings.Index(string(n[from:]), name)
		if at < 0 {
			break
		}
		at += from
		if from = at + len(name); (at == 0 || n[at-1] == ' ') && (from == len(n) || n[from] == ' ') {
			return !strings.Contains(name, " ")
		}
	}
	return false
}

type option struct {
	name  string
	value word
}

type options []option

func (o options) has(wanted names) bool { return len(o.values(wanted)) > 0 }

func (o options) values(wanted names) (values []word) {
	for _, opt := range o {
		if wanted.has(opt.name) {
			values = append(values, opt.value)
		}
	}
	return values
}

// leadingOptions reads options up to the first operand. Those in valued take a value.
func leadingOptions(args []word, valued names) (options, []word) {
	var opts options
	for len(args) > 0 && isOption(args[0]) {
		if args[0].text == "--" {
			return opts, args[1:]
		}
		args = opts.take(args, valued)
	}
	return opts, args
}

// allOptions reads options wherever they stand, as GNU programs do.
func allOptions(args []word, valued names) (opts options, operands []word) {
	for len(args) > 0 {
		switch {
		case args[0].text == "--":
			return opts, append(operands, args[1:]...)
		case isOption(args[0]):
			args = opts.take(args, valued)
		default:
			operands, args = append(operands, args[0]), args[1:]
		}
	}
	return opts, operands
}

// readings calls try with a wrapper's options and what follows them. An option
// that we do not know may have taken the next word, so that is tried too.
func (t *tracer) readings(args []word, valued, flags names, try func(options, []word)) {
	opts, rest := leadingOptions(args, valued)
	try(opts, rest)
	if len(opts) == 0 || len(rest) < 2 || !rest[1].known() || rest[1].pattern != "" || understood(rest[0].text) {
		return
	}
	last := opts[len(opts)-1]
	if last.value.text != "" || valued.has(last.name) || flags.has(last.name) || args[len(args)-len(rest)-1].text == "--" {
		return
	}
	if t.within(t.depth, maxDepth) && t.spend(len(args)) {
		t.depth++
		t.repeat(func() { t.readings(args, valued+" "+names(last.name), flags, try) })
		t.depth--
	}
}

func isOption(w word) bool { return len(w.text) > 1 && w.text[0] == '-' }

// take reads one long option or one cluster of short ones, and returns the arguments that are left.
func (o *options) take(args []word, valued names) []word {
	arg, rest := args[0], args[1:]
	add := func(name string, valueAt int) {
		opt := option{name: name}
		if valueAt > 0 {
			opt.value = arg.from(valueAt)
		} else if valued.has(name) && len(rest) > 0 {
			opt.value, rest = rest[0], rest[1:]
		}
		*o = append(*o, opt)
	}
	if arg.text[1] == '-' {
		name, _, _ := strings.Cut(arg.text, "=")
		if len(name) == len("--C") { // from withValue
			name = name[1:]
		}
		add(name, strings.IndexByte(arg.text, '=')+1)
		return rest
	}
	var seen [256]bool // keeps the list short, however long the cluster
	for i := 1; i < len(arg.text); i++ {
		if seen[arg.text[i]] {
			continue
		}
		seen[arg.text[i]] = true
		name := "-" + arg.text[i:i+1]
		if valued.has(name) && i+1 < len(arg.text) {
			add(name, i+1)
			break
		}
		add(name, 0)
	}
	return rest
}
