//go:build cluster

package trail

import "github.com/basisd/basisd/internal/test/testkit/pgtest"

func init() { shared = new(pgtest.Shared) }
