package faults

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/front/cli"
	"github.com/basisd/basisd/internal/test/testkit"
)

var (
	soak = flag.Bool("soak", false, "run each test at its full length")
	seed = flag.Uint64("seed", 1, "where the random choices start")
)

func TestMain(m *testing.M) {
	testkit.Roles["basisd"] = func() {
		folders.System = filepath.Join(os.Getenv("HOME"), "etc")
		os.Exit(cli.Main(os.Args[1:]))
	}
	testkit.Roles["hook"] = func() { // as an agent starts it, which package handover looks for
		os.Args = append([]string{"basisd"}, os.Args...)
		testkit.Roles["basisd"]()
	}
	testkit.Main(m)
}

// length picks between a test's usual size and its size in a soak.
func length[T any](quick, long T) T {
	if *soak {
		return long
	}
	return quick
}

func random(t *testing.T) *rand.Rand {
	t.Logf("seed %d", *seed)
	return rand.New(rand.NewPCG(*seed, 0))
}

var must = testkit.Must
