package command

import (
	"cmp"
	"maps"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/basisd/basisd/declared"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// request is the declaration of an HTTP tool.
type request struct {
	declared.HTTP
	body      any    // parsed; nil if there is none
	mediaType string // of the body
}

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

var (
	urlStart   = regexp.MustCompile(`^(?i:https?://|\$\{).`)
	origin     = regexp.MustCompile(`^[^/?]*(//[^/?]*)?`) // a URL up to its path or its query
	headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
)

// pastHost reports whether nothing that follows the start of a URL could change where it leads.
func pastHost(start string) bool { return origin.FindString(start) != start }

// newRequest says what is wrong with a declaration, apart from its use of the input.
func newRequest(h declared.HTTP, faults *conf.Faults) *request {
	h.Headers, h.Query = maps.Clone(h.Headers), maps.Clone(h.Query)
	r := &request{HTTP: h, mediaType: jsonType}
	switch w := parseWord(h.URL, ""); {
	case len(w.names) > 0 && !pastHost(w.texts[0]):
		faults.Add("http url", "the scheme, host and port cannot come from the input: name them here, and put a / before the placeholder")
	case !urlStart.MatchString(h.URL):
		faults.Add("http url", "a url is needed that starts with https:// or http://")
	case strings.Contains(h.URL, "#"):
		faults.Add("http url", "what follows a # is never sent: remove it, or write %%23")
	}
	conf.OneOf(faults, "http method", h.Method, "GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
	r.readHeaders(faults)
	if len(h.Body) > 0 {
		r.readBody(faults)
	}
	return r
}

func (r *request) method() string { return cmp.Or(r.Method, http.MethodGet) }

func (r *request) readHeaders(faults *conf.Faults) {
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		at, canonical := []string{"http", "headers", name}, http.CanonicalHeaderKey(name)
		switch {
		case !headerName.MatchString(name):
			faults.AddAt(at, "%.64q cannot name a header", name)
		case seen[canonical]:
			faults.AddAt(at, "this header is already set, in another case: keep one")
		case slices.Contains([]string{"Host", "Content-Length", "Transfer-Encoding"}, canonical):
			faults.AddAt(at, "basisd sets this header itself: remove it")
		case canonical == "Content-Type":
			if r.mediaType, _, _ = mime.ParseMediaType(r.Headers[name]); r.mediaType == "" || placeholder.MatchString(r.Headers[name]) {
				faults.AddAt(at, "this decides how the body is escaped, so write it out, as in application/json")
			} else if strings.HasSuffix(r.mediaType, "+json") {
				r.mediaType = jsonType
			}
		}
		seen[canonical] = true
	}
}

func (r *request) readBody(faults *conf.Faults) {
	var err error
	_, r.body, err = rawjson.Parse(r.Body)
	text, isText := r.body.(string)
	switch w := parseWord(text, ""); {
	case err != nil:
		faults.Add("http body", "%v", err)
	case r.mediaType == jsonType:
		if isText && !w.standsAlone() {
			faults.Add("http body", "write JSON as an object or a list, without quotes around it; for text, set a Content-Type")
		}
	case r.mediaType == formType:
		if members(r.body) == nil {
			faults.Add("http body", "write a form as an object, with a member for each field")
		}
	case !isText:
		faults.Add("http body", "a body of type %s must be text", r.mediaType)
	case r.mediaType != "text/plain" && len(w.names) > 0 && !w.standsAlone():
		faults.Add("http body", "basisd cannot escape a value for %s: make the placeholder the whole body", r.mediaType)
	}
}

// field is one text of the declaration, with what its place allows if the text is only a placeholder.
type field struct {
	at                   []string
	text                 string
	optional, takesArray bool
	isName               bool
}

func (r *request) fields() []field {
	fields := []field{{at: []string{"http", "url"}, text: r.URL}}
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		fields = append(fields, field{at: []string{"http", "headers", name}, text: r.Headers[name], optional: true})
	}
	fields = append(fields, fieldsIn(r.query(), "http", "query")...)
	return append(fields, fieldsIn(r.body, "http", "body")...)
}

// query returns the parameters in the form that a form's body has.
func (r *request) query() map[string]any {
	query := map[string]any{}
	for name, text := range r.Query {
		query[name] = text
	}
	return query
}

func fieldsIn(value any, at ...string) (fields []field) {
	switch value := value.(type) {
	case string:
		return []field{{at: at, text: value, optional: true, takesArray: true}}
	case []any:
		for i, item := range value {
			fields = append(fields, fieldsIn(item, append(slices.Clip(at), strconv.Itoa(i))...)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			at := append(slices.Clip(at), name)
			fields = append(append(fields, field{at: at, text: name, isName: true}), fieldsIn(value[name], at...)...)
		}
	}
	return fields
}

// check sees that every placeholder will have a value that fits its place.
func (r *request) check(in inputs, faults *conf.Faults) {
	for _, f := range r.fields() {
		w := parseWord(f.text, "")
		for _, name := range w.names {
			switch p, ok := in.use(name, f.at, faults); {
			case !ok:
			case f.isName:
				faults.AddAt(f.at, "a name cannot come from the input: put {{input.%s}} in a value", name)
			case p.mayBeAbsent() && (!f.optional || !w.standsAlone()):
				faults.AddAt(f.at, "%q may be absent: make it required, give it a default, or make it a whole parameter, header or member",
					name)
			case p.isArray && (!f.takesArray || !w.standsAlone()):
				faults.AddAt(f.at, "%q is an array, so {{input.%[1]s}} must be a whole value in query or body", name)
			}
		}
	}
}
