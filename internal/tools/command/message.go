package command

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// message is a request with one call's values in it.
type message struct {
	url     string
	headers map[string]string
	body    []byte
}

// render builds the message. As in a command line, only the declared text goes through expand.
func (r *request) render(in tool.Input, expand func(string) string) (message, error) {
	f := filler{values: in.Fields(), expand: expand}
	m := message{url: f.text(r.URL, inURL), headers: map[string]string{}}
	if query := f.form(r.query()); query != "" && strings.Contains(m.url, "?") {
		m.url += "&" + query
	} else if query != "" {
		m.url += "?" + query
	}
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		if value, _ := f.fill(r.Headers[name]); value != nil {
			m.headers[name] = strings.TrimSpace(f.text(r.Headers[name], inHeader))
		}
	}
	switch body, given := f.fill(r.body); {
	case r.body == nil || !given:
	case r.mediaType == jsonType:
		m.body = rawjson.Must(body)
	case r.mediaType == formType:
		m.body = []byte(f.form(members(r.body)))
	default:
		m.body = []byte(argument(body))
	}
	if f.problem != nil {
		return message{}, &tool.InputError{Problems: []tool.Problem{*f.problem}}
	}
	return m, nil
}

// filler puts an input's values in place of placeholders.
type filler struct {
	values  map[string]any
	expand  func(string) string
	problem *tool.Problem
}

// place escapes a value that is to follow some text, or says why it cannot go there.
type place func(before, value string) (string, error)

func (f *filler) text(declared string, fit place) string {
	w := parseWord(declared, "")
	text := f.expand(w.texts[0])
	for i, name := range w.names {
		value, err := fit(text, argument(f.values[name]))
		switch f.values[name].(type) {
		case nil, []any:
			err = errors.New("null or an array cannot go into this part of the request")
		}
		if err != nil {
			f.problem = &tool.Problem{Path: []string{name}, Message: err.Error()}
		}
		text += value + f.expand(w.texts[i+1])
	}
	return text
}

// fill fills in a JSON value. A placeholder on its own keeps its value's type, and is left out if there is no value.
func (f *filler) fill(declared any) (value any, given bool) {
	switch declared := declared.(type) {
	case string:
		if w := parseWord(declared, ""); w.standsAlone() {
			value, given = f.values[w.names[0]]
			return value, given
		}
		return f.text(declared, func(_, value string) (string, error) { return value, nil }), true
	case []any:
		items := []any{}
		for _, item := range declared {
			if item, given := f.fill(item); given {
				items = append(items, item)
			}
		}
		return items, true
	case map[string]any:
		object := map[string]any{}
		for name, member := range declared {
			if member, given := f.fill(member); given {
				object[name] = member
			}
		}
		return object, true
	}
	return declared, true
}

// form encodes a query, or a form's body. An array repeats its parameter, and null leaves it out.
func (f *filler) form(declared map[string]any) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		value, _ := f.fill(declared[name])
		items, isArray := value.([]any)
		if !isArray {
			items = []any{value}
		}
		for _, item := range items {
			if item != nil {
				pairs = append(pairs, escape(name)+"="+escape(argument(item)))
			}
		}
	}
	return strings.Join(pairs, "&")
}

// escape leaves nothing that has a meaning in a path or in a query.
func escape(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

func inURL(before, value string) (string, error) {
	// Some servers and proxies decode %2F before they resolve a path, so escaping alone would not hold "../x".
	steps := strings.FieldsFunc(value, func(r rune) bool { return r == '/' || r == '\\' })
	switch {
	case !pastHost(before): // a variable held less than its place suggests
		return "", errors.New("it would become part of the host: check the variables in the tool's url")
	case !strings.Contains(before, "?") && (len(steps) == 0 || slices.Contains(steps, ".") || slices.Contains(steps, "..")):
		return "", errors.New(`must not be empty, or have "." or ".." as a step: it goes into the URL's path, and would lead elsewhere`)
	}
	return escape(value), nil
}

func inHeader(_, value string) (string, error) {
	if strings.ContainsFunc(value, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
		return "", errors.New("a line break or another control character cannot go into a header")
	}
	return value, nil
}
