package action

import (
	"slices"
	"strings"
)

func (t *tracer) xargs(args []word) {
	const valued = "-a -d -E -I -J -L -n -P -R -S -s --arg-file --delimiter --max-args --max-procs --max-chars --process-slot-var"
	t.readings(args, valued, "-0 -i -o -p -r -t -x --null --no-run-if-empty --verbose --replace", t.feed)
}

// feed runs a command with the names on stdin for arguments.
func (t *tracer) feed(opts options, command []word) {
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

// parallel runs its command once for each value after :::, or else is like xargs.
func (t *tracer) parallel(args []word) {
	const valued = "-a -d -j -n -I -L -N -P -S --jobs --colsep --delay --halt --joblog --results --timeout --max-args --retries --arg-file"
	const flags = "-0 -k -m -q -u -v -X --quote --keep-order --bar --eta --progress --tag --null --line-buffer --will-cite --dry-run"
	t.readings(args, valued, flags, func(opts options, command []word) {
		if opts.has("--dry-run --version --help") {
			return
		}
		mark := append(opts.values("-I"), word{text: "{}"})[0]
		if mark.text == "" {
			mark.text = "{}"
		}
		at := slices.IndexFunc(command, func(w word) bool { return w.text == ":::" })
		values := []word{piped}
		if at >= 0 {
			command, values = command[:at], command[at+1:]
		}
		quoted := opts.has("-q --quote")
		if !slices.ContainsFunc(command, func(w word) bool { return strings.Contains(w.text, mark.text) }) {
			if at < 0 && len(command) > 0 && !strings.Contains(command[0].text, " ") {
				t.feed(nil, command)
				return
			}
			command = append(slices.Clip(command), mark)
		}
		if at < 0 && (quoted || len(command) > 1 && !strings.Contains(command[0].text, " ")) {
			t.feed(options{{"-I", mark}}, command)
			return
		}
		for _, value := range values {
			if argv := t.fill(command, mark.text, value); quoted {
				t.subshell(func() { t.run(argv) })
			} else {
				t.subshell(func() { t.script(joined(argv)) })
			}
			if t.bytes > maxBytes {
				return
			}
		}
	})
}

// fill writes a value in place of each mark. What is unknown of the value is as written, so a shell will find it unknown too.
func (t *tracer) fill(command []word, mark string, value word) []word {
	command = slices.Clone(command)
	for i, arg := range command {
		if !t.spend(1 + len(arg.text) + strings.Count(arg.text, mark)*len(value.text)) {
			return nil
		}
		if text := strings.ReplaceAll(arg.text, mark, value.text); arg.known() {
			command[i] = word{text: text}
		} else {
			command[i] = unknown(text)
		}
		if arg.text == mark {
			command[i].pattern = value.pattern
		}
	}
	return command
}
