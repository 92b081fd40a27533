package action

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/basisd/basisd/tool"
)

const maxPlain = 16 << 10 // bytes of shell text

// IsPlain reports whether a plan's commands are all that there is to it, and stay in the workspace at root: programs
// by their bare names, with words that no shell would change, none of which leads outside when taken for a path.
// dir is the root of the workspace that the plan is made in, and private is as for InCopy.
func IsPlain(plan tool.Plan, dir, root string, private bool) bool {
	commands, ok := [][]string{plan.Command}, len(plan.Command) > 0
	if plan.Shell != "" {
		commands, ok = plainCommands(plan.Shell)
	}
	if !ok || plan.Opaque || plan.Masked || len(plan.Env) > 0 {
		return false
	}
	start := cmp.Or(plan.Dir, ".")
	paths := []string{start}
	for _, argv := range commands {
		// After a change of folder, the words would be paths from somewhere else.
		if strings.ContainsAny(argv[0], "/ ") || names("cd pushd popd").has(argv[0]) {
			return false
		}
		for _, arg := range argv[1:] {
			_, value, _ := strings.Cut(arg, "=")
			for _, name := range []string{arg, value} {
				if !path.IsAbs(name) {
					name = start + "/" + name
				} else if strings.HasPrefix(name, "/dev/") { // some of which an action leaves out
					return false
				}
				paths = append(paths, name)
			}
		}
	}
	t := trace(tool.Plan{Reads: paths}, dir, root, private)
	return !t.Opaque && !slices.ContainsFunc(t.Reads, path.IsAbs)
}

// plainCommands returns the words of text that is only simple commands, joined by |, &&, || or ;.
func plainCommands(text string) (commands [][]string, plain bool) {
	if len(text) > maxPlain || strings.ContainsAny(text, "\x00\r") || strings.Contains(text, "\\\n") {
		return nil, false
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, false
	}
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.File, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.Stmt:
			if n.Negated || n.Background {
				return nil, false
			}
		case *syntax.BinaryCmd:
			if n.Op == syntax.PipeAll {
				return nil, false
			}
		case *syntax.CallExpr:
			argv := make([]string, len(n.Args))
			for i, w := range n.Args {
				if argv[i], plain = plainWord(w); !plain {
					return nil, false
				}
			}
			commands = append(commands, argv)
		default:
			return nil, false
		}
	}
	return commands, len(commands) > 0
}

// Unquoted, bash and zsh both leave these alone, but for a ~ after = or :.
var bareWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\d_@%+:,./-][\pL\d_@%+:,./=^~-]*$`) })

func plainWord(w *syntax.Word) (text string, plain bool) {
	for _, part := range w.Parts {
		switch p := part.(type) {
		case *syntax.Lit:
			plain = bareWord().MatchString(p.Value) && !strings.Contains(p.Value, "=~") && !strings.Contains(p.Value, ":~")
			text += p.Value
		case *syntax.SglQuoted:
			text, plain = text+p.Value, !p.Dollar
		case *syntax.DblQuoted:
			inner := (&syntax.Word{Parts: p.Parts}).Lit() // empty unless it is all literal
			special := strings.ContainsAny(inner, "$`\"!") || strings.Contains(inner, `\\`)
			text, plain = text+inner, !p.Dollar && !special && (inner != "" || len(p.Parts) == 0)
		default:
			plain = false
		}
		if !plain {
			return "", false
		}
	}
	return text, true
}
