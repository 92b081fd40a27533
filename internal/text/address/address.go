// Package address says which file or host a resource's URI names, so that rules for files and hosts hold for it.
package address

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// Of returns the files that a URI may name, or the web address that it is. Any other kind of URI has neither.
func Of(uri string) (files, urls []string, _ error) {
	uri = strings.TrimSpace(uri)
	switch scheme, _, _ := strings.Cut(uri, ":"); strings.ToLower(scheme) {
	case "http", "https":
		return nil, []string{uri}, nil
	case "file":
		u, err := url.Parse(strings.ReplaceAll(uri, `\`, "/"))
		if err == nil && u.Opaque != "" {
			u.Path, err = url.PathUnescape(u.Opaque)
		}
		if err != nil {
			return nil, nil, errors.New(`the input's "uri" is not a valid file: URI`)
		}
		// Some servers ignore a host or supply a missing slash, and others take the whole for a relative path.
		return slices.Compact([]string{"/" + strings.TrimLeft(u.Path, "/"), u.Host + u.Path}), nil, nil
	}
	return nil, nil, nil
}
