package action

import (
	"regexp"
	"strings"
	"sync"
)

// language is enough of one to tell its code from its strings, and to spot the calls that delete files or start programs.
type language struct {
	comment  string // starts one that lasts to the end of the line
	quotes   string
	embeds   string // starts code inside a string, up to a }
	patterns bool   // it has /…/
	operates bool   // it has s/…/…/ and their like
	acts     func() *regexp.Regexp
}

func anyOf(patterns ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) })
}

// free starts a name that is no method, variable or key.
const free = `(^|[^\w.$@%>:-])`

var (
	pythonCode = &language{comment: "#", quotes: `'"`, embeds: "{", acts: anyOf(
		`\b(rmtree|removedirs|rmdir|unlink|send2trash|[pP]open|execv\w*|execl\w*|posix_spawnp?|create_subprocess_\w+)\b`,
		`\bos("\))?\.(remove|system|spawn\w+)\b`, `\bsystem\(\s*[^)\s]`, `\bfrom\s+os\s+import\b[^;\n]*\b(remove|system)\b`,
		`\b(subprocess|pty|pexpect)("\))?(\.(run|call|check_|get|spawn)|\s+(import|as)\b)`, free+`(exec|eval)\(\s*[^"\s]`,
	)}
	scriptCode = &language{comment: "//", quotes: "'\"`", embeds: "${", patterns: true, acts: anyOf(
		`\b(rm|rmdir|unlink|emptyDir|rimraf|spawn|execFile)(Sync)?\s*\(`, `\b(rm|rmdir|unlink|remove|exec|spawn)Sync\b`,
		`\b(child_process|execa|shelljs|rimraf)\b`, `\b(fs|fse|extra"\))\.remove\(`, `\bDeno\.(remove|run|Command)\b`, `\bBun\.\$`,
		`\$""`, free+`eval\(\s*[^"\s]`,
	)}
	rubyCode = &language{comment: "#", quotes: `'"`, embeds: "#{", patterns: true, acts: anyOf(
		`\b(rm_rf?|rm_f|rmtree|rmdir|unlink|remove_(dir|entry|file)\w*|popen\w*|Open3)\b`,
		`\b(FileUtils\.(rm|remove)|(File|Dir)\.delete)\b`,
		`(`+free+`|Kernel\.|Process\.|PTY\.)(system|exec|spawn)\s*[("\w*]`, "`", `%x[({\[]`,
	)}
	perlCode = &language{comment: "#", quotes: `'"`, patterns: true, operates: true, acts: anyOf(
		`(`+free+`|::)(unlink|rmdir|rmtree|remove_tree|system|exec|qx)\b\s*([^}=\s]|$)`, `\bunlink\s*}`, "`", `\bopen\b[^;]*"\|"`,
	)}
	phpCode = &language{comment: "//", quotes: `'"`, acts: anyOf(
		free+`@?(unlink|rmdir|system|exec|shell_exec|passthru|popen|proc_open|pcntl_exec)\s*\(`, `["'](unlink|rmdir)["']`, "`",
	)}
	luaCode = &language{comment: "--", quotes: `'"`, acts: anyOf(`\bos\.(execute|remove)\b`, `\bio\.popen\b`)}
	awkCode = &language{comment: "#", quotes: `"`, patterns: true, acts: anyOf(`\bsystem\s*\(`, `(^|[^|])\|($|[^|])`)}
)

// loaders are followed by a string that is a module's name or is code.
const loaders names = "require import from __import__ import_module eval exec array_map"

// skeleton returns code without its comments, and with its strings and patterns emptied.
func (l *language) skeleton(code string) string {
	var out strings.Builder
	name, last := "", byte(';') // the latest name, and the latest byte that is no space
	var unclosed [256]bool      // so that no text is searched twice
	skip := func(from int, closer string) int {
		if !unclosed[closer[0]] {
			if end := closing(code, from, closer); end >= 0 {
				return end
			}
		}
		unclosed[closer[0]] = true
		return -1
	}
	for i := 0; i < len(code); {
		c, end := code[i], -1
		switch {
		case isNameByte(c):
			for end = i; end < len(code) && isNameByte(code[end]); end++ {
			}
			name = code[i:end]
			out.WriteString(name)
			if last == '.' && name != "import_module" { // a method, such as a pattern's exec, loads nothing
				name = ""
			}
			if l.operates && !strings.Contains("$@%>", string(last)) {
				end = operatorEnd(code, name, end, skip)
			}
			i, last = end, 'a'
			continue
		case strings.HasPrefix(code[i:], l.comment) && (i == 0 || code[i-1] != '$'):
			line, _, _ := strings.Cut(code[i:], "\n")
			i += len(line)
			continue
		case strings.IndexByte(l.quotes, c) >= 0:
			quote := code[i : i+1]
			if l == pythonCode && strings.HasPrefix(code[i:], quote+quote+quote) {
				quote = code[i : i+3]
			}
			if end = skip(i+len(quote), quote); end >= 0 {
				out.WriteString(`"` + l.kept(code[i+len(quote):end-len(quote)], c, name) + `"`)
			}
		case c == '/' && l.patterns && (strings.IndexByte("(,=~!&|;{}\n", last) >= 0 || names("if unless split and or").has(name)):
			if end = skip(i+1, "/"); end >= 0 {
				out.WriteString("//")
			}
		}
		if end < 0 {
			out.WriteByte(c)
			end = i + 1
		}
		if c != ' ' && c != '\t' {
			if last = c; c != '(' {
				name = ""
			}
		}
		i = end
	}
	return out.String()
}

// kept returns what matters of a string: all of it after a loader, the code embedded in it, or that it opens a pipe.
func (l *language) kept(text string, quote byte, after string) string {
	if loaders.has(after) {
		return text
	}
	if l.operates && (strings.HasPrefix(text, "|") || strings.HasSuffix(text, "|")) {
		return "|"
	}
	embeds := l == pythonCode && after == "f" || l == scriptCode && quote == '`' || l == rubyCode && quote == '"'
	var code strings.Builder
	for embeds {
		if _, text, embeds = strings.Cut(text, l.embeds); embeds {
			var inner string
			inner, text, _ = strings.Cut(text, "}")
			code.WriteString(" " + inner)
		}
	}
	return code.String()
}

// operatorEnd returns where Perl's s/…/…/, m/…/ or their like ends, if one goes on from a name. A replacement that is code is left.
func operatorEnd(code, name string, at int, skip func(int, string) int) int {
	if !names("s y tr m qr q qq qw").has(name) || at == len(code) || !strings.Contains("/|#!~:@%,{(", code[at:at+1]) {
		return at
	}
	closer := code[at : at+1]
	if pair := strings.Index("{(", closer); pair >= 0 {
		closer = "})"[pair : pair+1]
	}
	first := skip(at+1, closer)
	if first < 0 {
		return at
	}
	if !names("s y tr").has(name) {
		return first
	}
	second := skip(first, closer)
	if second < 0 || strings.HasPrefix(strings.TrimLeft(code[second:], "gimsxr"), "e") {
		return first
	}
	return second
}

// closing returns the end of the first closer that has no backslash before it, or -1.
func closing(code string, from int, closer string) int {
	for i := from; i < len(code); i++ {
		if code[i] == '\\' {
			i++
		} else if strings.HasPrefix(code[i:], closer) {
			return i + len(closer)
		}
	}
	return -1
}

func isNameByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
}
