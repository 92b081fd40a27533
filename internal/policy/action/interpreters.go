package action

import (
	"path"
	"slices"
)

// interpreter describes a program that runs code in another language than the shell's.
type interpreter struct {
	language *language
	valued   names // options that take a value
	code     names // those whose value is code; if it has none, its first operand is
	module   names // those whose value is a program to run
	inert    names // options with which it takes no code from stdin
	files    bool  // its operands are read, and with -i written
}

var (
	python = interpreter{language: pythonCode, valued: "-c -m -W -X", code: "-c", module: "-m", inert: "-V -h --version --help"}
	nodejs = interpreter{
		language: scriptCode, code: "-e -p --eval --print", inert: "-v -h -c --version --help --check --test --run",
		valued: "-e -r -C --eval --print --require --import --loader --input-type --env-file --conditions",
	}
)

// interpreters has them by name, less any version at its end.
var interpreters = map[string]interpreter{
	"python": python, "pypy": python, "node": nodejs, "nodejs": nodejs, "tsx": nodejs, "ts-node": nodejs, "bun": nodejs,
	"deno eval":    {language: scriptCode, valued: "--ext"},
	"rails runner": {language: rubyCode, valued: "-e --environment"},

	"ruby": {language: rubyCode, valued: "-e -r -I -C -E", code: "-e", inert: "-v -h -c --version --help", files: true},
	"perl": {language: perlCode, valued: "-e -E -I -M", code: "-e -E", inert: "-v -V -h -c --version", files: true},
	"php":  {language: phpCode, valued: "-r -R -B -E -d -c -f -S -t", code: "-r -R -B -E", inert: "-v -h -i -l -m -f -S --version --ini"},
	"lua":  {language: luaCode, valued: "-e -l", code: "-e", inert: "-v"},
}

func (t *tracer) interpret(in interpreter, args []word) {
	var opts options
	for len(args) > 0 && isOption(args[0]) && !opts[max(len(opts)-1, 0):].has(in.module) {
		if args[0].text == "--" {
			args = args[1:]
			break
		}
		if args = opts.take(args, in.valued); in.module != "" && opts[len(opts)-1:].has(in.code) { // the rest are the code's own
			break
		}
	}
	code := slices.DeleteFunc(opts.values(in.code), func(w word) bool { return w.text == "" })
	if len(code) == 0 && len(args) > 0 && (in.code == "" || opts.has(in.code)) { // node -p takes its code as an operand
		code, args = args[:1], args[1:]
	}
	if in.files && opts.has("-i") {
		t.touchAll(args, read|write)
	} else if in.files {
		t.touchAll(args, read)
	}
	switch modules := opts.values(in.module); {
	case len(modules) > 0:
		t.subshell(func() { t.run(slices.Concat(modules, args)) })
	case len(code) > 0:
		t.inline(in.language, join(code, "\n"))
	case opts.has(in.inert):
	case len(args) == 0 || args[0].text == "-" || args[0].text == "/dev/stdin":
		if !t.stdin.terminal {
			t.inline(in.language, t.stdin)
		}
	case args[0].pipe:
		t.Opaque = true
	case names("bin .bin").has(path.Base(path.Dir(args[0].text))) && path.Ext(args[0].text) == "" && args[0].known():
		t.subshell(func() { t.run(args) }) // as in ruby bin/rails
	}
}

// inline makes the action opaque if some code deletes files or starts programs, or is not there to be read.
func (t *tracer) inline(l *language, code word) {
	if t.spend(len(code.text)) && !t.Opaque && code.text != "" {
		t.Opaque = code.adrift && code.hole == nil || l.acts().MatchString(l.skeleton(code.text))
	}
}
