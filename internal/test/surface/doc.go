// Package surface has no code: its test holds basisd to docs/api.txt, the list of what programs may depend on.
package surface
