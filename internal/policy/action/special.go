package action

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file has the programs whose arguments do not fit the table in programs.go.

func (t *tracer) dd(args []word) {
	for _, arg := range args {
		if strings.HasPrefix(arg.text, "if=") {
			t.touch(arg.from(len("if=")), read)
		} else if strings.HasPrefix(arg.text, "of=") {
			t.touch(arg.from(len("of=")), write)
		}
	}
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
		case names("--args --jsonargs").has(args[i].text): // the operands after the filter are no files
			i = len(args)
		default:
			rest = append(rest, args[i])
		}
	}
	t.operate(jq, rest)
}

// yq may have a verb before its expression, or no expression.
func (t *tracer) yq(args []word) {
	opts, operands := allOptions(args, yq.valued)
	if len(operands) > 0 && names("e eval ea eval-all").has(operands[0].text) {
		operands = operands[1:]
	}
	p := yq
	if len(operands) == 1 && names(".yaml .yml").has(path.Ext(operands[0].text)) {
		p.script = false
	}
	t.operateWith(p, opts, operands)
}

// awk takes NAME=value among its files, and can start programs.
func (t *tracer) awk(args []word) {
	opts, operands := leadingOptions(args, awk.valued)
	code := opts.values("-e --source")
	if len(operands) > 0 && !opts.has(awk.scripted) {
		code, operands = operands[:1], operands[1:]
	}
	for _, text := range code {
		t.inline(awkCode, text)
	}
	p := awk
	p.script = false
	t.operateWith(p, opts, slices.DeleteFunc(slices.Clone(operands), func(w word) bool {
		name, _, assigns := strings.Cut(w.text, "=")
		return assigns && syntax.ValidName(name)
	}))
}

func (t *tracer) tar(args []word) {
	if len(args) > 0 && !isOption(args[0]) { // in the old form, the values follow all the letters
		var spelt []word
		letters, rest := args[0].text, args[1:]
		for _, letter := range letters[:min(len(letters), 32)] {
			name := "-" + string(letter)
			if spelt = append(spelt, word{text: name}); tarValued.has(name) && len(rest) > 0 {
				spelt, rest = append(spelt, rest[0]), rest[1:]
			}
		}
		args = append(spelt, rest...)
	}
	opts, members := allOptions(args, tarValued)
	archive, dirs := opts.values("-f --file"), opts.values("-C --directory")
	packs := opts.has("-c -r -u --create --append --update")
	if packs {
		t.touchAll(archive, write)
	} else {
		t.touchAll(archive, read)
	}
	t.subshell(func() {
		for _, dir := range dirs {
			t.chdir(dir)
		}
		switch {
		case packs && opts.has("--remove-files"):
			t.touchAll(members, read|remove)
		case packs:
			t.touchAll(members, read)
		case !opts.has("-x --extract --get") || opts.has("-O --to-stdout"):
		case len(members) > 0:
			t.touchAll(members, write)
		case len(dirs) > 0:
			t.touch(word{text: "."}, write)
		}
	})
}

const tarValued names = "-f -C -T -X -I -b -g -H -N --file --directory --files-from --exclude --exclude-from --transform " +
	"--strip-components --use-compress-program --owner --group --mode --mtime --format --newer --sort"

// zip takes the archive first, and any number of patterns after -x or -i.
func (t *tracer) zip(args []word) {
	if at := slices.IndexFunc(args, func(w word) bool { return names("-x -i --exclude --include").has(w.text) }); at >= 0 {
		args = args[:at]
	}
	opts, operands := allOptions(args, "-b -n -t -P -Z -s -O --password --out")
	if len(operands) == 0 {
		return
	}
	t.touchAll(operands[:1], write)
	if opts.has("-m --move") {
		t.touchAll(operands[1:], read|remove)
	} else if !opts.has("-d --delete") {
		t.touchAll(operands[1:], read)
	}
}

// httpie takes a method before its URL, and sends the files of NAME@FILE and NAME=@FILE after it.
func (t *tracer) httpie(args []word) {
	const valued = "-a -A -o -p -s --auth --auth-type --output --print --style --session --timeout --verify --cert --proxy"
	opts, operands := allOptions(args, valued)
	if len(operands) > 1 && names("GET HEAD POST PUT PATCH DELETE OPTIONS").has(strings.ToUpper(operands[0].text)) {
		operands = operands[1:]
	}
	t.operateWith(program{addresses: firstOperand, writes: "-o --output"}, opts, operands)
	for _, item := range operands[min(1, len(operands)):] {
		if at := strings.IndexAny(item.text, "@=:"); at >= 0 && item.text[at] == '@' {
			item = item.from(at)
		}
		t.send(item)
	}
}
