package launch

import (
	"maps"
	"slices"
)

// forHTTP are the variables that Go's HTTP client reads.
var forHTTP = []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"}

// Variables returns patterns, as for path.Match, of all the variables of ours that bear on what the entry does.
func (p Program) Variables() (patterns []string) {
	switch {
	case p.URL != "":
		patterns = slices.Clone(forHTTP)
	case len(p.Argv) > 0:
		patterns = slices.Concat(inherited, p.PassEnv)
	}
	values := slices.Concat(slices.Collect(maps.Values(p.Env)), slices.Collect(maps.Values(p.Headers)))
	for _, text := range slices.Concat(p.Argv, []string{p.Dir, p.URL}, values) {
		for _, match := range reference.FindAllStringSubmatch(text, -1) {
			if match[1] != "" {
				patterns = append(patterns, match[1])
			}
		}
	}
	return patterns
}
