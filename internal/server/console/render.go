package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/plural"
)

// The templates escape markup. These also spell out what could hide or reorder text.
var functions = template.FuncMap{
	"text":  plain.Text,
	"line":  plain.Line,
	"cut":   func(width int, text string) string { return plain.Cut(text, width) },
	"json":  func(raw json.RawMessage) string { return string(raw) },
	"short": func(id string) string { return id[:min(len(id), 8)] },
	"base":  path.Base,
	"asset": func(name string) string { return "/assets/" + name + "?" + edition() },
	"stamp": func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"card":  func(a tenancy.Approval) card { return card{Approval: a} },
	"title": func(n *tenancy.Session) string { return plain.Cut(cmp.Or(n.Title, n.Workspace, "Empty workspace"), 80) },

	"link": link, "exact": exact, "members": members, "gist": gist, "sentence": sentence, "took": took, "size": size,
	"count": plural.Count, "word": word, "rewritten": rewritten, "monitored": monitored,
}

// pages holds a set of templates for each page, since each defines its own "main".
var pages = sync.OnceValue(func() map[string]*template.Template {
	common := []string{"templates/layout.html", "templates/parts.html", "templates/timeline.html", "templates/history.html"}
	shared := template.Must(template.New("").Funcs(functions).ParseFS(files, common...))
	sets := map[string]*template.Template{}
	names, _ := fs.Glob(files, "templates/*.html")
	for _, name := range names {
		sets[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return sets
})

func execute(page, part string, data any) (string, error) {
	var html strings.Builder
	err := pages()[page].ExecuteTemplate(&html, part, data)
	return html.String(), err
}

func (v *visit) render(status int, f frame) error {
	html, err := execute(f.Page, "layout", f)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, err = io.WriteString(v.w, html)
	return err
}

// link sets names and values in an address's query. An empty value removes its name.
func link(address string, pairs ...string) string {
	to, text, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(text)
	for i := 0; i+1 < len(pairs); i += 2 {
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	return strings.TrimSuffix(to+"?"+query.Encode(), "?")
}

// sentence starts a message with a capital.
func sentence(text string) string {
	if text != "" && text[0] <= unicode.MaxASCII {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return plain.Text(text)
}

func took(ms float64) string {
	switch {
	case ms < 10:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.1f s", ms/1000)
}

func size(bytes int64) string {
	switch {
	case bytes < 1<<10:
		return fmt.Sprintf("%d B", bytes)
	case bytes < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
