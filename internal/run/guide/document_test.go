package guide_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/basisd/basisd/internal/run/guide"
)

const skill = root + "skills/folder/SKILL.md"

func TestAFileMeansTheSameHoweverItWasSaved(t *testing.T) {
	const head, body = "---\nname: café\ndescription: >\n  Cuts a\n  release.\n---\n", "One.\n\n---\n\nname: two"
	const clean = head + body + "\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		must(t, err)
		return text
	}
	for name, text := range map[string]string{
		"clean":             clean,
		"BOM and CRLF":      "\ufeff" + crlf,
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16 LE":         utf16(unicode.LittleEndian),
		"UTF-16 BE":         utf16(unicode.BigEndian),
		"no last newline":   head + body,
		"blank lines first": "\n \n" + clean,
		"trailing spaces":   strings.ReplaceAll(head, "\n", " \t\n") + body,
		"indented":          "  " + strings.ReplaceAll(head, "\n", "\n  ") + body,
		"tabs":              strings.ReplaceAll(head, "  ", "\t") + body,
		"indent lost":       strings.ReplaceAll(head, "  ", "") + body,
	} {
		t.Run(name, func(t *testing.T) {
			d := newDisk(t, "")
			d.write(skill, text)
			same(t, d.expect().Skills, []guide.Skill{{Name: "café", Description: "Cuts a release.", Path: d.at(skill), Body: body}})
		})
	}
}

func withFrontMatter(t *testing.T, path, lines string) disk {
	d := newDisk(t, "")
	d.write(path, "---\n"+lines+"\n---\n# Title\nText.\n")
	return d
}

func TestFrontMatterAsPeopleWriteIt(t *testing.T) {
	for lines, want := range map[string]string{
		"":                                       "folder: Title",
		"description: Set up: hooks":             "folder: Set up: hooks",
		"description: Fixes #12 in C#":           "folder: Fixes #12 in C#",
		`description: "Say \"hi\"" # a comment`:  `folder: Say "hi"`,
		`description: "ship" or "release"`:       `folder: "ship" or "release"`,
		"description: [beta] Ships":              "folder: [beta] Ships",
		"description: *Always* use":              "folder: *Always* use",
		"description: See\nhttps://example.com":  "folder: See https://example.com",
		"description: |\n  a\n  ---\n  name: b":  "folder: a --- name: b",
		`description: "\e[2Jgone"`:               `folder: \x1b[2Jgone`,
		"description: null\nname: ~":             "folder: Title",
		"Name : 007 # a comment\n# another":      "007: Title",
		"\"name\":My skill":                      "My-skill: Title",
		"name: a\nallowed tools: Read":           "a: Title",
		"x: [{\nx: 2\nmeta:\n  name: b\nname: a": "a: Title",
	} {
		t.Run(lines, func(t *testing.T) { says(t, withFrontMatter(t, skill, lines).expect(), "skill "+want) })
	}
}

func TestHidingASkill(t *testing.T) {
	for lines, hidden := range map[string]bool{
		"disable-model-invocation: true # dangerous": true,
		`disable_model_invocation: "Yes"`:            true,
		"Disable model invocation: on":               true,
		"disable-model-invocation: false":            false,
		"disable-model-invocation:":                  false,
	} {
		t.Run(lines, func(t *testing.T) { same(t, withFrontMatter(t, skill, lines).expect().Skills[0].Hidden, hidden) })
	}
}

func TestATemplateNamesItsArguments(t *testing.T) {
	for lines, want := range map[string]string{
		"argument-hint: [file] [line]":                     "[file] [line] = ",
		"arguments: [file, line]":                          "<file> <line> = file line",
		"arguments: file, line":                            "<file> <line> = file line",
		"arguments:\n- file\n- line\nargument-hint: F [L]": "F [L] = file line",
		"arguments:\n  - name: file\n    required: true":   " = ",
	} {
		t.Run(lines, func(t *testing.T) {
			got := withFrontMatter(t, root+"templates/a.md", lines).expect().Templates[0]
			same(t, got.ArgumentHint+" = "+strings.Join(got.Arguments, " "), want)
		})
	}
}

func TestAFaultIsReportedByFileAndLine(t *testing.T) {
	for lines, want := range map[string]string{
		"Just a sentence.":                         `:2: front matter is made of "key: value" lines`,
		"name: a\nname: b":                         `:3: "name" is already on line 2`,
		"name: a\ndisable-model-invocation: maybe": `:3: disable-model-invocation is "maybe"`,
		"name: a\ndescription: caf\xe9":            ":3: this line is not UTF-8",
		"name: \x00":                               ":2: this line is not UTF-8",
	} {
		t.Run(want, func(t *testing.T) { says(t, withFrontMatter(t, skill, lines).expect(skill+want)) })
	}
}
