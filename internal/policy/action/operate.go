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
	filters   names // options whose value is a glob that picks the files to search
	sends     names // options whose value may name a file to send, as @FILE

	hosts        names // options whose value is a host or a URL
	addresses    addresses
	listens      names // options with which it contacts nothing
	hostVariable string
}

func (t *tracer) operate(p program, args []word) {
	opts, operands := allOptions(args, p.valued)
	t.operateWith(p, opts, operands)
}

func (t *tracer) operateWith(p program, opts options, operands []word) {
	if opts.has(p.inert) && !opts.has(p.despite) {
		return
	}
	t.contactAll(p, opts, operands)
	for _, value := range opts.values(p.sends) {
		t.send(value)
	}
	t.touchAll(opts.values(p.reads), read)
	t.touchAll(opts.values(p.writes), write)
	if len(operands) > 0 && operands[0].text == "" && opts.has(p.inPlace) { // BSD's sed -i ''
		operands = operands[1:]
	}
	if len(operands) > 0 && p.script && !opts.has(p.scripted) {
		operands = operands[1:]
	}
	for _, filter := range opts.values(p.filters) {
		if !t.spend(len(operands)) {
			break
		}
		if len(operands) == 0 {
			t.filtered(word{text: "."}, filter)
		}
		for _, start := range operands {
			t.filtered(start, filter)
		}
	}
	if p.target != 0 {
		operands = t.deliver(operands, opts, p.target)
	}
	if opts.has(p.inPlace) {
		p.operands |= write
	}
	if opts.has(p.recursive) {
		p.operands |= remove
	}
	for _, operand := range operands {
		how := p.operands
		// Given all that a find finds, rm needs no -r to empty a folder.
		if p.recursive != "" && len(operand.files) > 0 && operand.files[0].search != nil {
			how |= remove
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
	if t.remote {
		return false
	}
	info, err := t.stat(w.under(t.dir).text)
	return t.look(1) && err == nil && info.IsDir()
}

// send lists the file that a value names as @FILE, NAME=@FILE or NAME=<FILE.
func (t *tracer) send(value word) {
	at := strings.IndexAny(value.text, "@<")
	if at == 0 && value.text[0] == '@' || at > 0 && value.text[at-1] == '=' && !strings.ContainsAny(value.text[at:], "> ") {
		file := value.from(at + 1)
		if file.known() {
			file.text, _, _ = strings.Cut(file.text, ";")
		}
		t.touchAll([]word{file}, read)
	}
}
