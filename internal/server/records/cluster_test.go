//go:build cluster

package records

import "github.com/basisd/basisd/internal/test/testkit/pgtest"

func init() { postgres = new(pgtest.Shared) }
