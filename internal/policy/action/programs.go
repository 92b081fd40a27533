package action

import (
	"path"
	"strings"
)

// program describes what a common program does to the files that it is given.
type program struct {
	operands use   // what it does to each
	valued   names // options that take a value
	reads    names // those whose value is a file that it reads
	writes   names // those whose value is a file that it writes

	script    bool  // its first operand is a pattern, a script or a mode,
	scripted  names // unless one of these options gave that
	inPlace   names // options with which it also writes its operands
	recursive names // options with which it deletes whole folders
	inert     names // options with which it leaves the files alone
	despite   names // unless one of these is there too
	target    use   // what it does to its last operand, if that is where the others go
}

var (
	reader = program{operands: read}
	pager  = program{operands: read, valued: "-n -c --lines --bytes"}
	grep   = program{
		operands: read, script: true, scripted: "-e -f --regexp --file", reads: "-f --file",
		valued: "-e -f -m -A -B -C -d --regexp --file --include --exclude --exclude-dir --max-count --context",
	}
	ripgrep = program{
		operands: read, script: true, scripted: grep.scripted, reads: grep.reads, inert: "--files",
		valued: "-e -f -m -A -B -C -g -t -T -r -j -M --regexp --file --glob --iglob --type --type-not --replace --max-count --context",
	}
	awk  = program{operands: read, script: true, scripted: "-f", valued: "-f -v -F -i --include", reads: "-f", inPlace: "-i --include"}
	mode = program{operands: write, script: true, scripted: "--reference -w -x -r"}
	mv   = program{operands: unlink, target: unlink, valued: "-t -S --target-directory"}
	jq   = program{operands: read, script: true, scripted: "-f --from-file", inert: "-n --null-input"}
	curl = program{valued: curlData + " -o -T -X -u --output --upload-file", reads: "-T --upload-file", writes: "-o --output"}
)

const curlData names = "-d -F -H --data --data-ascii --data-binary --data-urlencode --json --form --header"

var programs = map[string]program{
	"cat": reader, "tac": reader, "nl": reader, "bat": reader, "less": reader, "more": reader, "wc": reader,
	"base64": reader, "base32": reader, "xxd": reader, "od": reader, "hexdump": reader, "strings": reader,
	"cmp": reader, "comm": reader, "rev": reader, "uniq": reader, "zcat": reader, "head": pager, "tail": pager,
	"grep": grep, "egrep": grep, "fgrep": grep, "rg": ripgrep, "awk": awk, "gawk": awk,
	"chmod": mode, "chown": mode, "chgrp": mode, "mv": mv,

	"cut":   {operands: read, valued: "-b -c -d -f"},
	"paste": {operands: read, valued: "-d"},
	"diff":  {operands: read, valued: "-x -I -U --exclude"},
	"sort":  {operands: read, valued: "-k -t -o --output", writes: "-o --output"},
	"sed": {
		operands: read, script: true, scripted: "-e -f --expression --file", reads: "-f --file",
		valued: "-e -f --expression --file", inPlace: "-i --in-place",
	},
	"yq":   {operands: read, script: true, inPlace: "-i --inplace"},
	"perl": {operands: read, valued: "-e -E -I -M", inPlace: "-i"},
	"wget": {valued: "-O --output-document", writes: "-O --output-document"},

	"tee":      {operands: write},
	"touch":    {operands: write, valued: "-d -r -t"},
	"truncate": {operands: write, valued: "-s -r"},
	"shred":    {operands: write, valued: "-n -s"},
	"rm":       {operands: unlink, recursive: "-r -R --recursive"},
	"rmdir":    {operands: unlink},
	"unlink":   {operands: unlink},
	"cp":       {operands: read, target: write, valued: mv.valued},
	"install":  {operands: read, target: write, valued: mv.valued + " -m -o -g", inert: "-d"},
	"ln":       {target: unlink, valued: mv.valued},
}

var gitCommands = map[string]program{
	"mv":      mv,
	"rm":      {operands: unlink, recursive: "-r", inert: "--cached -n --dry-run"},
	"restore": {operands: write, valued: "-s --source", inert: "-S --staged", despite: "-W --worktree"},
}

func (t *tracer) operate(p program, args []word) {
	opts, operands := allOptions(args, p.valued)
	if opts.has(p.inert) && !opts.has(p.despite) {
		return
	}
	t.touchAll(opts.values(p.reads), read)
	t.touchAll(opts.values(p.writes), write)
	if len(operands) > 0 && operands[0].text == "" && opts.has(p.inPlace) { // BSD's sed -i ''
		operands = operands[1:]
	}
	if len(operands) > 0 && p.script && !opts.has(p.scripted) {
		operands = operands[1:]
	}
	if p.target != 0 {
		operands = t.deliver(operands, opts, p.target)
	}
	if opts.has(p.inPlace) {
		p.operands |= write
	}
	if opts.has(p.recursive) {
		p.operands = remove
	}
	for _, operand := range operands {
		how := p.operands
		// Given all that a find finds, rm needs no -r to empty a folder.
		if p.recursive != "" && len(operand.files) > 0 && operand.files[0].search != nil {
			how = remove
		}
		t.touchAll([]word{operand}, how)
	}
}

// deliver lists where cp, mv or ln puts its sources, and returns those.
func (t *tracer) deliver(operands []word, opts options, how use) (sources []word) {
	var target word
	switch folders := opts.values("-t --target-directory"); {
	case len(folders) > 0:
		sources, target = operands, folders[0]
	case len(operands) > 1:
		sources, target = operands[:len(operands)-1], t.matches(operands[len(operands)-1])[0]
		if opts.has("-T --no-target-directory") || len(sources) == 1 && !t.isFolder(target) {
			t.touch(target, how)
			return sources
		}
	default:
		return operands
	}
	for _, source := range sources {
		for _, file := range t.matches(source) {
			if !t.spend(len(target.text)) {
				return sources
			}
			t.touch(word{text: path.Base(file.text)}.under(target), how)
		}
	}
	return sources
}

func (t *tracer) isFolder(w word) bool {
	if strings.HasSuffix(w.text, "/") {
		return true
	}
	info, err := t.stat(w.under(t.dir).text)
	return t.look(1) && err == nil && info.IsDir()
}
