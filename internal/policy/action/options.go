package action

import "strings"

// names is a list of options with spaces between, such as "-n --lines".
type names string

func (n names) has(name string) bool {
	for each := range strings.SplitSeq(string(n), " ") {
		if each == name {
			return true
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
