package action

import (
	"slices"
	"strings"
)

const gitValued names = "-C -c --git-dir --work-tree --namespace"

func (t *tracer) git(args []word) {
	opts, command := leadingOptions(args, gitValued)
	if len(command) == 0 {
		return
	}
	for _, dir := range opts.values("-C") {
		t.chdir(dir)
	}
	if handle := gitHandlers[command[0].text]; handle != nil {
		handle(t, command[0].text, command[1:])
	} else {
		t.followTables("git", command)
	}
}

var gitHandlers = map[string]func(*tracer, string, []word){
	"checkout": (*tracer).checkout, "grep": (*tracer).gitGrep,
	"show": (*tracer).gitShow, "cat-file": (*tracer).gitShow, "diff": (*tracer).gitShow, "log": (*tracer).gitShow,
	"clone": (*tracer).gitRemote, "fetch": (*tracer).gitRemote, "pull": (*tracer).gitRemote, "push": (*tracer).gitRemote,
	"ls-remote": (*tracer).gitRemote,
}

// splitAtDashes returns the arguments before a --, and the paths after it but those that exclude.
func splitAtDashes(args []word) (before, paths []word) {
	at := slices.IndexFunc(args, func(w word) bool { return w.text == "--" })
	if at < 0 {
		return args, nil
	}
	return args[:at], slices.DeleteFunc(slices.Clone(args[at+1:]), func(w word) bool { return strings.HasPrefix(w.text, ":") })
}

// touchExisting tells a file from a revision by its being on disk.
func (t *tracer) touchExisting(operands []word, how use) {
	for _, operand := range operands {
		for _, file := range t.matches(operand) {
			if t.remote || !t.look(1) {
				return
			}
			if _, err := t.lstat(file.under(t.dir).text); err == nil {
				t.touch(file, how)
			}
		}
	}
}

func (t *tracer) checkout(_ string, args []word) {
	if at := slices.IndexFunc(args, func(w word) bool { return w.text == "--" }); at >= 0 {
		t.touchAll(args[at+1:], write)
		return
	}
	_, operands := allOptions(args, "-b -B --orphan")
	t.touchExisting(operands, write)
}

// gitShow lists the files whose text is shown, named as paths or as REVISION:PATH.
func (t *tracer) gitShow(verb string, args []word) {
	args, paths := splitAtDashes(args)
	opts, operands := allOptions(args, "-n -S -G -L -I -O --grep --author --since --until --after --before --date --max-count")
	patch := opts.has("-p -u --patch")
	if !patch && (verb == "log" || opts.has("-s -e -t --stat --numstat --shortstat --name-only --name-status --quiet --no-patch --check")) {
		return
	}
	t.touchAll(paths, read)
	for _, operand := range operands {
		at := strings.LastIndexByte(operand.text, ':')
		switch {
		case opts.has("--no-index"):
			t.touch(operand, read)
		case at < 0:
			t.touchExisting([]word{operand}, read)
		case strings.HasPrefix(operand.text[at+1:], "./") || strings.HasPrefix(operand.text[at+1:], "../"):
			t.touch(operand.from(at+1), read)
		case at+1 < len(operand.text) && !strings.ContainsAny(operand.text[at+1:at+2], "/!^(") && !strings.HasSuffix(operand.text, "}"):
			file := operand.from(at + 1)
			if top := t.topOf(t.dir); top.known() {
				file = file.under(top)
			}
			t.touch(file, read)
		}
	}
}

func (t *tracer) gitGrep(_ string, args []word) {
	args, paths := splitAtDashes(args)
	opts, operands := allOptions(args, grep.valued+" --max-depth --threads")
	if len(operands) > 0 && !opts.has(grep.scripted) {
		operands = operands[1:]
	}
	t.touchExisting(operands, read)
	t.touchAll(paths, read)
}

// gitRemote lists the host of a repository that is named by its address.
func (t *tracer) gitRemote(verb string, args []word) {
	valued := names("-o -j --depth --jobs --push-option --filter --shallow-since --upload-pack --receive-pack")
	if verb == "clone" {
		valued += " -b -c -u --branch --config --origin --reference --template --separate-git-dir"
	}
	if _, operands := allOptions(args, valued); len(operands) > 0 && isRemote(operands[0]) {
		t.contactWord(operands[0])
	}
}
