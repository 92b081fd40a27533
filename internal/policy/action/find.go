package action

import (
	"slices"
	"strings"
)

// Parts of find's expression.
const (
	findRunners   names = "-exec -execdir -ok -okdir"
	findActions   names = findRunners + " -delete -print -print0"
	findNarrowers names = "-name -iname -path -ipath -wholename -regex -iregex -empty -newer -mtime -mmin -atime -size -xtype -lname"
)

// find writes what it would find as START/**/NAME, or as START if the expression spares nothing.
func (t *tracer) find(args []word) {
	for len(args) > 0 && names("-H -L -P -E").has(args[0].text) {
		args = args[1:]
	}
	n := slices.IndexFunc(args, func(w word) bool { return isOption(w) || w.text == "(" || w.text == "!" })
	if n < 0 {
		n = len(args)
	}
	starts := args[:n]
	if n == 0 {
		starts = []word{{text: "."}}
	}
	tests, commands := splitExpression(args[n:])

	var found []word
	below := narrowing(tests)
	for _, start := range starts {
		for _, file := range t.matches(start) {
			s := &search{file, tests}
			if below != "" && t.spend(len(below)) {
				file = word{text: below}.under(file)
			}
			file.search = s
			found = append(found, file)
		}
	}
	if slices.Contains(tests, "-delete") {
		t.touch(word{files: found}, remove)
	}
	for _, command := range commands {
		t.subshell(func() { t.run(substitute(command, "{}", word{files: found})) })
	}
	printed := piped
	if len(commands) == 0 && !slices.Contains(tests, "-printf") {
		printed.files = found
	}
	t.print(printed)
}

func splitExpression(args []word) (tests []string, commands [][]word) {
	for i := 0; i < len(args); i++ {
		tests = append(tests, args[i].text)
		if !findRunners.has(args[i].text) {
			continue
		}
		start := i + 1
		for i < len(args) && args[i].text != ";" && (args[i].text != "+" || args[i-1].text != "{}") {
			i++
		}
		commands = append(commands, args[start:i])
	}
	return tests, commands
}

// narrowing returns a glob for what the tests let through, or "" if that may be everything.
func narrowing(tests []string) string {
	if !slices.ContainsFunc(tests, findNarrowers.has) {
		return ""
	}
	at := slices.Index(tests, "-name")
	if at < 0 || at+1 == len(tests) || strings.Contains(tests[at+1], "/") || slices.ContainsFunc(tests, names("! -not -o -or").has) {
		return "**/*"
	}
	return "**/" + tests[at+1]
}

// visible is a test of our own, for fd, which passes over dot files.
const visible = "-visible"

var (
	fdMarks  = strings.NewReplacer("{.}", "{}", "{/}", "{}", "{//}", "{}", "{/.}", "{}")
	fdRegexp = strings.NewReplacer(".*", "*", `\.`, ".")
)

// fd is followed as the find that does the same.
func (t *tracer) fd(args []word) {
	var command []word
	if at := slices.IndexFunc(args, func(w word) bool { return names("-x -X --exec --exec-batch").has(w.text) }); at >= 0 {
		args, command = args[:at], slices.Clone(args[at+1:])
	}
	opts, operands := allOptions(args, "-e -t -d -E -S -j -c -o --extension --type --max-depth --min-depth --exclude --size --threads "+
		"--color --owner --changed-within --changed-before --max-results --search-path")
	name := "*"
	if len(operands) > 0 {
		name, operands = fdGlob(operands[0].text, opts.has("-g --glob")), operands[1:]
	}
	if extensions := opts.values("-e --extension"); len(extensions) == 1 && strings.HasSuffix(name, "*") {
		name += "." + strings.TrimPrefix(extensions[0].text, ".")
	}
	find := slices.Concat(operands, opts.values("--search-path"), []word{{text: "-name"}, {text: name}})
	if !opts.has("-H -u --hidden --unrestricted") {
		find = append(find, word{text: visible})
	}
	if len(command) > 0 {
		for i, arg := range command {
			if arg.known() {
				command[i].text = fdMarks.Replace(arg.text)
			}
		}
		if !slices.ContainsFunc(command, func(w word) bool { return strings.Contains(w.text, "{}") }) {
			command = append(command, word{text: "{}"})
		}
		find = slices.Concat(find, []word{{text: "-exec"}}, command)
	}
	t.find(find)
}

func fdGlob(pattern string, isGlob bool) string {
	if isGlob {
		return pattern
	}
	if pattern == "." || pattern == "" {
		return "*"
	}
	return strings.NewReplacer("*^", "", "$*", "", "**", "*").Replace("*" + fdRegexp.Replace(pattern) + "*")
}
