package action

import (
	"slices"
	"strings"
)

func (t *tracer) xargs(args []word) {
	opts, command := leadingOptions(args, "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars")
	if len(command) == 0 {
		return
	}
	input := piped
	input.files = t.stdin.names()
	for _, file := range opts.values("-a --arg-file") {
		t.touch(file, read)
		input.files = nil
	}
	if marks := opts.values("-I -J -i --replace"); len(marks) > 0 {
		command = substitute(command, marks[0].text, input)
	} else {
		input.implied = true
		command = append(slices.Clone(command), input)
	}
	t.subshell(func() {
		t.stdin, t.stdout = word{}, nil
		t.run(command)
	})
}

// substitute marks the arguments in which find or xargs will put a value.
func substitute(command []word, mark string, value word) []word {
	if mark == "" {
		mark = "{}"
	}
	command = slices.Clone(command)
	for i, arg := range command {
		if arg.text == mark {
			command[i] = unknown(mark)
			if command[i].files = value.files; value.files == nil {
				command[i].files = []word{value}
			}
		} else if at := strings.LastIndex(arg.text, mark); at >= 0 {
			command[i].tail = max(arg.tail, at+len(mark))
			if arg.known() {
				command[i].hole = &hole{mark, value}
			}
		}
	}
	return command
}

// parallel gives a shell its command once for each value after :::, or else is like xargs.
func (t *tracer) parallel(args []word) {
	_, command := leadingOptions(args, "-a -d -j -n -I -N -P -S --jobs --colsep --delay --halt --joblog --results --timeout")
	values := []word{piped}
	if at := slices.IndexFunc(command, func(w word) bool { return w.text == ":::" }); at >= 0 {
		command, values = command[:at], command[at+1:]
	} else if len(command) > 0 && !strings.Contains(command[0].text, " ") {
		if slices.ContainsFunc(command, func(w word) bool { return strings.Contains(w.text, "{}") }) {
			command = append([]word{{text: "-I{}"}}, command...)
		}
		t.xargs(command)
		return
	}
	line := joined(command)
	if !strings.Contains(line.text, "{}") {
		line.text += " {}"
	}
	for _, value := range values {
		if t.spend(len(line.text) + strings.Count(line.text, "{}")*len(value.text)) {
			t.subshell(func() { t.script(word{text: strings.ReplaceAll(line.text, "{}", value.text), tail: line.tail}) })
		}
	}
}
