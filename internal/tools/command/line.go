package command

import (
	"strconv"

	"github.com/basisd/basisd/declared"
	"github.com/basisd/basisd/internal/config/conf"
)

// line is a parsed command line, with what it needs to know of the properties that it names.
type line struct {
	source []declared.Args
	words  []word
	used   map[string]property
}

func parseLine(command []declared.Args, in inputs, faults *conf.Faults) line {
	l := line{source: command, used: in.used}
	for i, args := range command {
		at := []string{"command", strconv.Itoa(i)}
		if args.If != "" {
			in.use(args.If, at, faults)
		}
		for _, text := range args.Words {
			w := parseWord(text, args.If)
			if len(l.words) == 0 && (args.If != "" || len(w.names) > 0) {
				faults.AddAt(at, "the program cannot come from the input: name it here")
			}
			for _, name := range w.names {
				switch p, ok := in.use(name, at, faults); {
				case !ok:
				case p.mayBeAbsent() && name != args.If:
					faults.AddAt(at, `%q may be absent: make it required, give it a default, or write {"if": %[1]q, "args": [%q]}`,
						name, text)
				case p.isArray && !w.standsAlone():
					faults.AddAt(at, "%q is an array, so {{input.%[1]s}} must be a whole argument", name)
				}
			}
			l.words = append(l.words, w)
		}
	}
	return l
}
