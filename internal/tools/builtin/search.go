package builtin

import (
	"context"
	"errors"

	"github.com/basisd/basisd/internal/tools/search"
	"github.com/basisd/basisd/tool"
)

var searchFiles = &builtin[searchRequest]{
	defaults: searchRequest{Root: ".", MaxHits: 100},
	spec: tool.Spec{
		Name: "search",
		Description: "Find the lines that match a regular expression in the workspace's text files. " +
			"It returns hits, each with its path, line and text, in path order, and truncated if there are more. " +
			"It leaves out binary files, .git, dependency and cache folders, and what git ignores.",
		SideEffect: tool.ReadOnly,
		InputSchema: []byte(`{
			"type": "object",
			"properties": {
				"pattern": {"type": "string", "minLength": 1, "description": "A regular expression in RE2 syntax, ` +
			`matched against each line. Escape characters such as ( and . with a backslash."},
				"root": {"type": "string", "default": ".", "description": "The folder or file to search, relative to the workspace root."},
				"glob": {"type": "string", "description": "Search only the files that match, as in *.go or src/**/*.ts. ` +
			`Commas separate several globs, and one that starts with ! leaves files out."},
				"ignore_case": {"type": "boolean", "default": false, "description": "Match letters in either case."},
				"max_hits": {"type": "integer", "minimum": 1, "maximum": 10000, "default": 100, "description": "The most hits to return."}
			},
			"required": ["pattern"],
			"additionalProperties": false
		}`),
	},
}

type searchRequest struct {
	Pattern, Root, Glob string
	IgnoreCase          bool    `json:"ignore_case"`
	MaxHits             integer `json:"max_hits"`
}

type findings struct {
	Hits      []search.Hit `json:"hits"`
	Truncated bool         `json:"truncated"`
}

func (r searchRequest) query(start string) search.Query {
	return search.Query{Pattern: r.Pattern, Start: start, Glob: r.Glob, IgnoreCase: r.IgnoreCase, MaxHits: int(r.MaxHits)}
}

func (r searchRequest) check() error { return search.Check(r.query(".")) }

func (r searchRequest) plan() tool.Plan {
	plan := searches(r.Root)
	if r.Glob != "" {
		plan.Filters = []string{r.Glob}
	}
	return plan
}

func (r searchRequest) run(ctx context.Context, w workspace) (tool.Result, error) {
	start, err := w.existing(r.Root)
	if err != nil {
		return tool.Result{}, cannot("search", r.Root, err)
	}
	if _, err := regular(w.root.Stat(start)); err != nil && !errors.Is(err, errFolder) {
		return tool.Result{}, cannot("search", r.Root, err)
	}
	hits, truncated, err := search.Run(ctx, w.root, r.query(start), w.logins())
	if err != nil {
		return tool.Result{}, cannot("search", r.Root, err)
	}
	for i := range hits {
		hits[i].Path = w.prefix + hits[i].Path
	}
	return structured(findings{append([]search.Hit{}, hits...), truncated}), nil // no hits is [], not null
}
