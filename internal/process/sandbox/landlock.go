package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/sandbox/enter"
	"github.com/landlock-lsm/go-landlock/landlock"
	kernel "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// minimumABI is the first Landlock that can refuse TCP. It came with Linux 6.7.
const minimumABI = 4

// landlock makes the rules here, and has a new run of our own program take them on and become c.
func (b *Box) landlock(c child.Command) (*child.Wrapper, error) {
	if abi, err := kernel.LandlockGetABIVersion(); err != nil {
		return nil, fmt.Errorf("the kernel has no Landlock (%s)", err.Error())
	} else if abi < minimumABI {
		return nil, fmt.Errorf("the kernel's Landlock has ABI %d, and %d is needed", abi, minimumABI)
	}
	config := landlock.V11.BestEffort() // all that this kernel can do, which is now known to be enough
	if b.network {
		config.HandledAccessNet = 0
	}
	ruleset, _, err := config.NewRulesetFD(b.with(c.Shared).rules()...)
	if err != nil || ruleset < 0 {
		return nil, fmt.Errorf("making its Landlock rules: %s", cmp.Or(err, errors.New("they would enforce nothing")).Error())
	}
	return &child.Wrapper{
		Path: "/proc/self/exe", Args: []string{"basisd-sandbox"}, Env: []string{fmt.Sprint(enter.Variable, "=", b.limits.Memory)},
		Orders: slices.Concat([]string{c.Dir, c.Path, strconv.Itoa(len(c.Args))}, c.Args, c.Env),
		Extra:  os.NewFile(uintptr(ruleset), "ruleset"),
		Started: func(status io.Reader) (int, error) {
			switch report, _ := io.ReadAll(status); {
			case len(report) == 0:
				return 0, io.EOF
			case len(report) == 1:
				return 0, nil
			default:
				return 0, syscall.Errno(report[1])
			}
		},
	}, nil
}

func (v View) rules() []landlock.Rule {
	rules := []landlock.Rule{
		landlock.RWFiles("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom").IgnoreIfMissing(),
		// The rest of /proc has other sessions' command lines.
		landlock.ROFiles("/proc/cpuinfo", "/proc/meminfo", "/proc/stat").IgnoreIfMissing(),
	}
	for path, m := range v {
		switch {
		case m.access == writable:
			rules = append(rules, landlock.RWDirs(path).WithRefer().WithResolveUnix())
		case m.access == readable && !v.around(path).shown():
			rules = v.readRules(rules, path)
		}
	}
	return rules
}

// readRules grants a path. Landlock has no way to take a part back, so a
// folder with something hidden in it is granted entry by entry.
func (v View) readRules(rules []landlock.Rule, path string) []landlock.Rule {
	info, err := os.Lstat(path)
	switch m, _ := v.at(path); {
	case err != nil || !m.shown():
	case info.Mode().IsRegular():
		rules = append(rules, landlock.ROFiles(path).IgnoreIfMissing())
	case info.IsDir() && !v.hidesIn(path):
		rules = append(rules, landlock.RODirs(path).IgnoreIfMissing())
	case info.IsDir():
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			rules = v.readRules(rules, filepath.Join(path, entry.Name()))
		}
	}
	return rules
}

func (v View) hidesIn(dir string) bool {
	for path, m := range v {
		if m.access == hidden && folders.Holds(dir, path) {
			return true
		}
	}
	return false
}
