package guide

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/basisd/basisd/internal/text/plain"
)

// document is a Markdown file with optional front matter. That is YAML in name only: people
// write `description: Set up: hooks` and `argument-hint: [file] [line]`. So it is cut up by
// key, and a key that we do not read cannot spoil one that we do.
type document struct {
	path, body string
	stem       string // git:commit, for git/commit.md
	fields     map[string]*field
	fault      string // the first
	faultLine  int
}

type field struct {
	line, again int // where its key is, and where it is repeated
	lines       []string
}

var (
	keyLine     = regexp.MustCompile(`^["']?([\pL\pN_$][^:]*?)["']?[ \t]*:($|[^/].*)`) // not https://
	blockHeader = regexp.MustCompile(`^\s*[>|][+-]?\n`)
)

// document returns nil for a file that says nothing.
func (r *reader) document(folder, path string) *document {
	text, _ := r.text(path)
	if strings.TrimSpace(text) == "" {
		return nil
	}
	stem, _ := filepath.Rel(folder, strings.TrimSuffix(path, filepath.Ext(path)))
	d := &document{path: path, stem: strings.ReplaceAll(stem, "/", ":"), fields: map[string]*field{}}
	d.body = strings.TrimSpace(strings.Join(d.frontMatter(strings.Split(text, "\n")), "\n"))
	return d
}

// frontMatter takes the fields off the lines, and returns the rest.
func (d *document) frontMatter(lines []string) (body []string) {
	start := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if strings.TrimSpace(lines[start]) != "---" {
		return lines
	}
	var last *field
	margin := ""
	for i := start + 1; i < len(lines); i++ {
		line := strings.TrimRightFunc(lines[i], unicode.IsSpace)
		if last == nil {
			margin = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		}
		line = strings.TrimPrefix(line, margin)
		switch match := keyLine.FindStringSubmatch(line); {
		case line == "---" || line == "...":
			return lines[i+1:]
		case match != nil:
			last = d.add(match[1], &field{line: i + 1, lines: []string{match[2]}})
		case strings.HasPrefix(line, "#"), line == "" && last == nil:
		case last != nil:
			last.lines = append(last.lines, line)
		default:
			d.fail(i+1, `front matter is made of "key: value" lines: write this as one, or remove the --- above`)
		}
	}
	d.fail(start+1, "the front matter that starts here never ends: add a line of --- after it")
	return nil
}

func (d *document) add(key string, f *field) *field {
	key = strings.ReplaceAll(strings.Join(strings.Fields(strings.ToLower(key)), "-"), "_", "-")
	if first := d.fields[key]; first != nil {
		first.again = f.line
	} else {
		d.fields[key] = f
	}
	return f
}

func (d *document) fail(line int, format string, args ...any) {
	if d.fault == "" {
		d.fault, d.faultLine = fmt.Sprintf(format, args...), line
	}
}

func (d *document) line(key string) int {
	if f := d.fields[key]; f != nil {
		return f.line
	}
	return 0
}

// field returns a key's value as written, and as YAML reads it if it can.
func (d *document) field(key string) (string, *yaml.Node) {
	f := d.fields[key]
	if f == nil {
		return "", &yaml.Node{}
	}
	if f.again != 0 {
		d.fail(f.again, "%q is already on line %d: keep one", key, f.line)
	}
	written := strings.Join(f.lines, "\n")
	var parsed yaml.Node
	if yaml.Unmarshal([]byte("value: "+written), &parsed) != nil {
		return blockHeader.ReplaceAllString(written, ""), &yaml.Node{}
	}
	value := parsed.Content[0].Content[1]
	if value.Tag == "!!null" && value.Value != "" { // null or ~, as a program writes nothing
		return "", &yaml.Node{}
	}
	return written, value
}

// value reads a word or two, which a comment may follow.
func (d *document) value(key string) string {
	written, node := d.field(key)
	if node.Kind == yaml.ScalarNode {
		return oneLine(node.Value)
	}
	return oneLine(written)
}

// prose reads a sentence. Unless it is quoted or a block, a # in it starts no comment.
func (d *document) prose(key string) string {
	written, node := d.field(key)
	if node.Kind == yaml.ScalarNode && node.Style&^yaml.TaggedStyle != 0 {
		return oneLine(node.Value)
	}
	return oneLine(written)
}

func (d *document) flag(key string) bool {
	switch value := strings.ToLower(d.value(key)); value {
	case "true", "yes", "on", "1":
		return true
	case "", "false", "no", "off", "0":
	default:
		d.fail(d.line(key), "%s is %.32q: use true or false", key, value)
	}
	return false
}

// words reads names, from a list or a line of them. Any other shape is another agent's use of the key.
func (d *document) words(key string) (words []string) {
	_, node := d.field(key)
	for _, item := range append(node.Content, node) {
		if node.Kind == yaml.MappingNode || item != node && item.Kind != yaml.ScalarNode {
			return nil
		}
		for word := range strings.FieldsSeq(strings.ReplaceAll(item.Value, ",", " ")) {
			if word = d.name(key, word); slices.Contains(words, word) || len(words) == maxArguments {
				d.fail(d.line(key), "%s takes up to %d names, each once", key, maxArguments)
				return nil
			}
			words = append(words, word)
		}
	}
	return words
}

// name makes the first candidate that is given into one word, which can follow a slash. A fault is laid at key.
func (d *document) name(key string, candidates ...string) string {
	name := strings.ReplaceAll(oneLine(cmp.Or(candidates...)), " ", "-")
	if name == "" || utf8.RuneCountInString(name) > maxName {
		d.fail(d.line(key), "a name has 1 to %d characters: choose another", maxName)
	}
	return name
}

// description falls back on the first line of the body.
func (d *document) description() string {
	first, _, _ := strings.Cut(d.body, "\n")
	return cmp.Or(d.prose("description"), oneLine(strings.TrimLeft(first, "#")))
}

// oneLine keeps a value from posing as further entries of an index.
func oneLine(s string) string {
	return plain.Cut(strings.Join(strings.Fields(s), " "), maxDescription)
}
