package faults

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/front/cli"
	"github.com/basisd/basisd/internal/test/testkit"
)

// limitRow is one stated limit, and a way to bring basisd ten times as much.
type limitRow struct {
	limit string
	files string // the workspace, as an archive
	try   limitTry
	want  string // a pattern, for the words that name the limit
	mib   int    // how far basisd's memory may grow; 0 is usualGrowth
	slow  bool   // left to a soak
}

// limitTry returns all that basisd said.
type limitTry func(*limitRun) string

const (
	usualGrowth = 72  // MiB: less than ten times 8 MiB
	mappedSlack = 256 // MiB that are mapped and never touched, such as threads' stacks
)

func TestTenTimesEachLimit(t *testing.T) {
	tried := 0
	for _, row := range limitRows {
		if row.slow && !*soak {
			continue
		}
		tried++
		t.Run(row.limit, func(t *testing.T) {
			t.Parallel()
			r := &limitRun{testkit.NewMachine(t, row.files), cmp.Or(row.mib, usualGrowth)}
			if said := row.try(r); !regexp.MustCompile(row.want).MatchString(said) {
				t.Errorf("want %q in:\n%.1000s\n…\n%s", row.want, said, said[max(0, len(said)-300):])
			}
			grown, err := strconv.Atoi(testkit.Read(r.Home, "grown"))
			if t.Logf("grew by %d of %d MiB", grown, r.mib); err != nil || grown > r.mib {
				t.Error("basisd took too much memory, or did not come to its end")
			}
		})
	}
	t.Logf("%d of %d rows", tried, len(limitRows))
}

func init() { testkit.Roles["capped"] = runCapped }

// runCapped is basisd under RLIMIT_DATA. It reports its own peak, because rusage would count in its parent's and its children's.
func runCapped() {
	resident := func(field string) (mib int) {
		_, rest, _ := strings.Cut(testkit.Read("/proc/self/status"), field)
		if _, err := fmt.Sscan(rest, &mib); err != nil {
			panic(err)
		}
		return mib >> 10
	}
	mib, _ := strconv.ParseUint(os.Args[1], 10, 32)
	if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: (mib + mappedSlack) << 20, Max: ^uint64(0)}); err != nil {
		panic(err)
	}
	folders.System = filepath.Join(os.Getenv("HOME"), "etc")
	before := resident("VmRSS:")
	code := cli.Main(os.Args[2:])
	_ = os.WriteFile(filepath.Join(os.Getenv("HOME"), "grown"), fmt.Append(nil, resident("VmHWM:")-before), 0o600)
	os.Exit(code)
}

type limitRun struct {
	testkit.Machine
	mib int
}

func (r *limitRun) command(args ...string) *exec.Cmd {
	cmd := r.Command()
	cmd.Args = testkit.Command("capped", append([]string{strconv.Itoa(r.mib)}, args...)...)
	return cmd
}
