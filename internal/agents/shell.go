package agents

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// The parser recurses, and a full stack cannot be recovered from.
const maxShell = 256 << 10

// quote returns shell text that runs argv.
func quote(argv []string) string {
	bare := regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	words := make([]string, len(argv))
	for i, word := range argv {
		if words[i] = word; !bare.MatchString(word) || i == 0 && !namesProgram(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// namesProgram reports whether a shell takes a first word for a program, as it does not A=1 or if.
func namesProgram(word string) bool {
	_, ok := unquote(word)
	return ok
}

// unquote is the reverse of quote, for text that is one program and its arguments and nothing more.
func unquote(text string) (argv []string, ok bool) {
	if len(text) > maxShell {
		return nil, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil, false
	}
	s := file.Stmts[0]
	argv, plain := wordsOf(s)
	return argv, plain && len(s.Redirs) == 0 && !s.Negated && !s.Background
}

// wordsOf returns the words of a simple command, with "" for any that only a
// running shell could know. plain says that they are all there is to it.
func wordsOf(statement *syntax.Stmt) (words []string, plain bool) {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok {
		return nil, false
	}
	plain = len(call.Assigns) == 0
	for _, word := range call.Args {
		value, known := valueOf(word)
		words, plain = append(words, value), plain && known
	}
	return words, plain
}

func valueOf(word *syntax.Word) (value string, known bool) {
	for i, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, "*?[{") || i == 0 && strings.HasPrefix(part.Value, "~") {
				return "", false
			}
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				if _, ok := inner.(*syntax.Lit); !ok {
					return "", false
				}
			}
		default:
			return "", false
		}
	}
	fields, err := expand.Fields(&expand.Config{}, word)
	return strings.Join(fields, ""), err == nil
}
