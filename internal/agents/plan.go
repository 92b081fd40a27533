package agents

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/text/address"
	"github.com/basisd/basisd/tool"
)

// plan says what an input would do, for an agent whose current folder is dir.
func (a *Agent) plan(n native, in map[string]any, dir string) (tool.Plan, error) {
	switch {
	case n.like == "":
		reads, readErr := a.files(n, n.reads, in, dir)
		writes, writeErr := a.files(n, n.writes, in, dir)
		return tool.Plan{Reads: reads, Writes: writes, URLs: n.addresses(in)}, errors.Join(readErr, writeErr)
	case n.like == execute:
		return n.planShell(in, dir)
	case n.patches:
		patch, _ := in[n.textKey()].(string)
		changes, err := readPatch(patch, dir)
		return tool.Plan{Writes: touched(changes)}, err
	}
	paths, err := a.files(n, n.paths, in, dir)
	switch {
	case err != nil:
		return tool.Plan{}, err
	case n.searches() && len(paths) == 0:
		return tool.Plan{Reads: []string{cmp.Or(dir, ".")}, Searches: true, Filters: n.filters(in)}, nil
	case len(paths) == 0:
		return tool.Plan{}, fmt.Errorf("the input names no file in %q", n.paths[0])
	case n.like == writeFile || n.like == editFile:
		return tool.Plan{Writes: paths}, nil
	}
	return tool.Plan{Reads: paths, Searches: n.searches(), Globs: n.globs, Filters: n.filters(in)}, nil
}

// planResource gives the file or the host that a resource's URI names.
func planResource(in tool.Input) (tool.Plan, error) {
	uri, ok := in.Fields()["uri"].(string)
	if !ok {
		return tool.Plan{}, fmt.Errorf("the input has no text in %q", "uri")
	}
	files, urls, err := address.Of(uri)
	return tool.Plan{Reads: files, URLs: urls}, err
}

// filters returns the globs of a search. Some agents take several, with spaces or commas between.
func (n native) filters(in map[string]any) (globs []string) {
	for _, text := range scalars(in[n.filter]) {
		for glob := range strings.FieldsSeq(text) {
			if strings.Contains(glob, "{") {
				globs = append(globs, glob)
			} else {
				globs = append(globs, strings.Split(glob, ",")...)
			}
		}
	}
	return globs
}

// addresses returns what a web tool fetches. Gemini CLI's takes its URLs from the words of a prompt.
func (n native) addresses(in map[string]any) (urls []string) {
	for _, key := range n.urls {
		for _, text := range scalars(in[key]) {
			if key != "prompt" {
				urls = append(urls, strings.TrimSpace(text))
				continue
			}
			for word := range strings.FieldsSeq(text) {
				if strings.Contains(word, "://") {
					urls = append(urls, strings.TrimRight(word, `,;!)>"'`))
				}
			}
		}
	}
	return urls
}

func (n native) searches() bool { return n.like == search || n.like == listFiles }

func (n native) textKey() string { return cmp.Or(n.text, "command") }

func (n native) planShell(in map[string]any, dir string) (tool.Plan, error) {
	text, ok := in[n.textKey()].(string)
	switch {
	case in[n.textKey()] == nil && n.textless != "" && in[n.textless] != nil:
		return tool.Plan{}, nil
	case !ok:
		return tool.Plan{}, fmt.Errorf("the input has no text in %q", n.textKey())
	}
	given, err := pathsAt(n.paths, in)
	if len(given) > 0 {
		dir = from(dir, given[0])
	}
	return tool.Plan{Shell: text, Dir: dir, Opaque: n.powershell && !readsAsBash(text)}, err
}

// files returns every file that the agent may open for the paths at some keys.
func (a *Agent) files(n native, keys []string, in map[string]any, dir string) (files []string, _ error) {
	given, err := pathsAt(keys, in)
	if err != nil {
		return nil, err
	}
	for _, path := range a.spelt(given) {
		files = append(files, from(dir, path))
		if _, missing := os.Lstat(from(dir, path)); n.guesses != nil && missing != nil && !filepath.IsAbs(path) {
			guessed, err := n.guesses(dir, path)
			if err != nil {
				return nil, err
			}
			files = append(files, guessed...)
		}
	}
	return files, nil
}

// spelt adds to some paths all that the agent may take them for, since it tidies a path only after its hook has seen it.
func (a *Agent) spelt(paths []string) (all []string) {
	for _, path := range paths {
		spellings := []string{path}
		if a.spellings != nil {
			spellings = append(spellings, a.spellings(path)...)
		}
		for i, spelling := range spellings {
			if spelling != "" && !slices.Contains(spellings[:i], spelling) {
				all = append(all, spelling)
			}
		}
	}
	return all
}

// pathsAt returns the paths, single or in lists, that an input has at some keys.
func pathsAt(keys []string, in map[string]any) (paths []string, _ error) {
	for _, key := range keys {
		values, isList := in[key].([]any)
		if !isList {
			values = []any{in[key]}
		}
		for _, value := range values {
			path, ok := value.(string)
			if !ok && value != nil {
				return nil, fmt.Errorf("the input's %q is not a path", key)
			}
			if path != "" {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

// from returns path as an agent in dir would find it.
func from(dir, path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// fromURL returns the path that a file: URL stands for, and any other text as it is.
func fromURL(text string) string {
	if u, err := url.Parse(text); err == nil && u.Scheme == "file" {
		return u.Path
	}
	return text
}
