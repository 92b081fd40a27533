package tenancy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/internal/server/copies"
	"github.com/basisd/basisd/internal/server/records"
)

// Settings is what the operator allows a tenant.
type Settings = records.Settings

// settle checks the settings, and fills in the defaults.
func settle(s *Settings) error {
	if min(s.TokenBudget, s.MaxSessions, s.MaxRuns) < 0 {
		return &Error{BadRequest, "a cap is negative", "give a number above 0, or 0 for the default"}
	}
	for _, root := range s.Roots {
		if !filepath.IsAbs(root) {
			return &Error{BadRequest, fmt.Sprintf("the root %.200q is not an absolute path", root), "start it with /"}
		}
	}
	for i, prefix := range s.GitPrefixes {
		if spec, err := copies.Parse(prefix+"/x", ""); err != nil || spec.Kind != copies.Git || spec.Name != prefix+"/x" {
			const hint = "give the start of one, such as https://git.example/team"
			return &Error{BadRequest, fmt.Sprintf("git prefix %d is not a git URL, or holds credentials", i+1), hint}
		}
	}
	for _, demo := range s.Demos {
		if !slices.ContainsFunc(copies.Demos(), func(d copies.DemoInfo) bool { return d.Name == demo }) {
			return &Error{BadRequest, fmt.Sprintf("there is no demo %.80q", demo), "GET /v1/demos lists them"}
		}
	}
	s.MaxSessions, s.MaxRuns = cmp.Or(s.MaxSessions, 100), cmp.Or(s.MaxRuns, 4)
	for _, list := range []*[]string{&s.Roots, &s.GitPrefixes, &s.Demos} {
		*list = append([]string{}, *list...) // [] in JSON, not null
	}
	return nil
}
