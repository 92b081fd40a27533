package guide

import (
	"strings"
	"testing"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

func parseDocument(text string) *document {
	d := &document{stem: "name", fields: map[string]*field{}}
	d.body = strings.TrimSpace(strings.Join(d.frontMatter(strings.Split(text, "\n")), "\n"))
	return d
}

// isText is what the reader lets through.
func isText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsAny(text, "\x00\r") && strings.TrimSpace(text) != ""
}

func FuzzFrontMatterAgreesWithYAML(f *testing.F) {
	f.Add("Set up: hooks # all of them", "Body.\n---\nMore.")
	f.Add("two\nlines\n---\nname: other", "x")
	f.Add(`"null"`, "---")
	f.Fuzz(func(t *testing.T, description, body string) {
		written, err := yaml.Marshal(map[string]any{"description": description, "disable-model-invocation": true})
		var back struct{ Description string }
		if !isText(description) || !isText(body) || err != nil || yaml.Unmarshal(written, &back) != nil || back.Description != description {
			return
		}
		d := parseDocument("---\n" + string(written) + "---\n" + body)
		if got := d.prose("description"); got != oneLine(description) || !d.flag("disable-model-invocation") ||
			d.body != strings.TrimSpace(body) || d.fault != "" {
			t.Errorf("%q is read as %q, with the body %q; %s", written, got, d.body, d.fault)
		}
	})
}

func FuzzTemplateKeepsItsArguments(f *testing.F) {
	f.Add("---\narguments: [file, pr-number]\ndescription: >\n  a\n  b\n---\nFix $file in $pr-number for $$5.", "a")
	f.Add("---\nargument-hint: [a] [b]\n---\n$ARGUMENTS and $2", "$1")
	f.Add("No places, and $10.", "$ARGUMENTS")
	f.Fuzz(func(t *testing.T, text, typed string) {
		if !isText(text) || !utf8.ValidString(typed) {
			return
		}
		d := parseDocument(text)
		name, template := newTemplate(d)
		if d.fault != "" {
			return
		}
		if entry := name + template.Description + template.ArgumentHint; strings.ContainsAny(entry, "\n\x1b") {
			t.Errorf("%q could pose as more than one entry", entry)
		}
		word := "\x00" + strings.Join(strings.Fields(typed), "") + "\x00" // no file holds a NUL
		if got := template.Render(word); !strings.Contains(got, word) ||
			strings.Count(got, "\x00") > maxPlaces*strings.Count(word, "\x00") {
			t.Errorf("%q is lost, changed or multiplied in %q", word, got)
		}
	})
}
