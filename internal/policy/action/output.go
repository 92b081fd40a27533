package action

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/repo"
)

// silent are the commands that print nothing.
const silent names = ": true false cd set export local declare unset shift exit return test [ mkdir sleep read"

// output is what commands print into a pipe or a substitution.
type output struct{ parts []word }

func (t *tracer) print(w word) {
	if t.stdout != nil && t.spend(len(w.text)) {
		t.stdout.parts = append(t.stdout.parts, w)
	}
}

// capture returns what fn prints, in a subshell.
func (t *tracer) capture(fn func()) word {
	var out output
	t.subshell(func() {
		t.stdout = &out
		fn()
	})
	if len(out.parts) == 1 {
		return out.parts[0]
	}
	return join(slices.CompactFunc(out.parts, func(a, b word) bool { return a.text == piped.text && b.text == piped.text }), "")
}

// perhaps follows what may or may not run, so that what it prints is not certain.
func (t *tracer) perhaps(fn func()) {
	before := t.stdout.len()
	fn()
	if t.stdout.len() > before {
		t.print(piped)
	}
}

func (o *output) len() int {
	if o == nil {
		return 0
	}
	return len(o.parts)
}

// printed returns what a command prints, which is piped if that cannot be told.
func (t *tracer) printed(name string, args []word) word {
	line := piped
	switch name {
	case "echo":
		return t.echo(args)
	case "printf":
		return t.printf(args)
	case "cat", "tee":
		if name == "tee" || len(args) == 0 || len(args) == 1 && args[0].text == "-" {
			return t.stdinText()
		}
	case "pwd":
		line = t.dir
	case "dirname", "basename", "realpath", "readlink":
		line = t.pathPart(name, args)
	case "mktemp":
		line = t.mktemp(args)
	case "which", "command", "type":
		opts, operands := leadingOptions(args, "")
		if len(operands) == 1 && operands[0].known() && (name == "which" || opts.has("-v -p -P")) {
			line = unknown("$PATH").plus(word{text: "/" + path.Base(operands[0].text)})
		}
	case "git":
		line = t.topLevel(args)
	}
	if line.text == piped.text {
		line.setup = isSetup(name, args)
		return line
	}
	return line.plus(word{text: "\n"})
}

func (t *tracer) stdinText() word {
	if t.stdin.text == "" { // a file
		return piped
	}
	return t.stdin
}

func (t *tracer) echo(args []word) word {
	flags := ""
	for len(args) > 0 && isOption(args[0]) && strings.Trim(args[0].text[1:], "neE") == "" && len(flags) < 16 {
		flags, args = flags+args[0].text, args[1:]
	}
	var words []word
	for _, arg := range args {
		if arg.pattern != "" {
			words = append(words, t.matches(arg)...)
		} else {
			words = append(words, arg)
		}
	}
	line := join(words, " ")
	if strings.Contains(flags, "e") && strings.Contains(line.text, `\`) {
		line = t.printf([]word{{text: "%b"}, line})
	} else if strings.Contains(line.text, `\`) { // dash and zsh read escapes without -e, and bash does not
		line.tail = len(line.text)
	}
	if !strings.Contains(flags, "n") {
		line = line.plus(word{text: "\n"})
	}
	return line
}

func (t *tracer) printf(args []word) word {
	_, args = leadingOptions(args, "-v")
	if len(args) == 0 {
		return piped
	}
	format := args[0].text
	for _, verb := range strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:] {
		if verb == "" || !strings.Contains("sbd", verb[:1]) { // a width could ask for any amount of text
			return piped
		}
	}
	var texts []string
	known := args[0].known()
	for _, arg := range args[1:] {
		for _, w := range t.matches(word{text: arg.text, tail: arg.tail, pattern: arg.pattern}) {
			texts, known = append(texts, w.text), known && w.known()
		}
	}
	var all strings.Builder
	for t.spend(len(format) + 16) {
		text, used, err := expand.Format(&expand.Config{}, format, append([]string{}, texts[:min(len(texts), len(format))]...))
		if err != nil {
			return piped
		}
		all.WriteString(text)
		if texts = texts[used:]; used == 0 || len(texts) == 0 {
			break
		}
	}
	if !known {
		return unknown(all.String())
	}
	return word{text: all.String()}
}

func (t *tracer) pathPart(name string, args []word) word {
	opts, operands := allOptions(args, "")
	if len(operands) == 0 || !operands[0].known() || operands[0].pattern != "" || len(operands) > 1 && name != "basename" {
		return piped
	}
	file := operands[0]
	switch trimmed := cmp.Or(strings.TrimRight(file.text, "/"), "/"); {
	case name == "dirname" && file.text != "":
		dir, _ := path.Split(trimmed)
		return word{text: cmp.Or(strings.TrimRight(dir, "/"), dir, ".")}
	case name == "basename" && len(opts) == 0 && len(operands) == 1:
		return word{text: path.Base(trimmed)}
	case name == "basename" && len(opts) == 0 && operands[1].known():
		return word{text: cmp.Or(strings.TrimSuffix(path.Base(trimmed), operands[1].text), path.Base(trimmed))}
	case name == "realpath" && !opts.has("--relative-to --relative-base"), name == "readlink" && opts.has("-f -e -m --canonicalize"):
		if file = file.under(t.dir); file.known() && !t.remote {
			return word{text: t.resolve(file.text, true)}
		}
	}
	return piped
}

// mktemp leaves the Xs of the template in the name.
func (t *tracer) mktemp(args []word) word {
	opts, operands := allOptions(args, "-p --suffix")
	name := word{text: "tmp.XXXXXXXXXX"}
	if len(operands) > 0 {
		name = operands[0]
	}
	for _, suffix := range opts.values("--suffix") {
		name = name.plus(suffix)
	}
	if dirs := opts.values("-p --tmpdir"); len(dirs) > 0 && dirs[0].text != "" {
		name = name.under(dirs[0])
	} else if len(operands) == 0 || opts.has("-t -p --tmpdir") {
		name = name.under(t.value("TMPDIR"))
	}
	if opts.has("-d --directory") && !opts.has("-u --dry-run") {
		t.makeFolder(name)
	}
	return name
}

// topLevel answers git rev-parse --show-toplevel.
func (t *tracer) topLevel(args []word) word {
	opts, command := leadingOptions(args, gitValued)
	if len(command) != 2 || command[0].text != "rev-parse" || command[1].text != "--show-toplevel" || opts.has("--git-dir --work-tree") {
		return piped
	}
	dir := t.dir
	for _, to := range opts.values("-C") {
		dir = to.under(dir)
	}
	return t.topOf(dir)
}

func (t *tracer) topOf(dir word) word {
	if !dir.known() || t.remote || len(dir.text) > maxPath || !t.look(16+strings.Count(dir.text, "/")) {
		return piped
	}
	here := t.resolve(dir.text, true)
	if !t.private {
		if own, _ := repo.Of(here); own.Top != "" {
			return word{text: own.Top}
		}
	}
	if folders.Holds(t.workspace, here) {
		return word{text: t.workspace}
	}
	return piped
}
