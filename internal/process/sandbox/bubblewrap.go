package sandbox

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/process/child"
)

var findBwrap = sync.OnceValues(func() (string, error) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if c := (child.Command{Path: filepath.Join(dir, "bwrap")}); filepath.IsAbs(dir) && c.Check() == nil {
			return c.Path, nil
		}
	}
	return "", errors.New("bwrap is not on PATH")
})

func (b *Box) bubblewrap(c child.Command) (*child.Wrapper, error) {
	bwrap, err := findBwrap()
	if err != nil {
		return nil, err
	}
	// Started by root, bwrap would keep root's capabilities.
	options := []string{
		"--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session", "--json-status-fd", "4", "--chdir", c.Dir,
		"--block-fd", "5",
	}
	if b.network {
		options = append(options, "--share-net")
	}
	options = append(options, b.mounts(c.Shared)...)
	for _, pair := range c.Env {
		name, value, _ := strings.Cut(pair, "=")
		options = append(options, "--setenv", name, value)
	}
	blocked, unblock, err := os.Pipe() // the program starts once its limits are set
	if err != nil {
		return nil, err
	}
	var reports *json.Decoder
	return &child.Wrapper{
		Path: bwrap, Args: slices.Concat([]string{"bwrap", "--args", "3", "--", c.Path}, c.Args[1:]), Orders: options, Extra: blocked,
		Started: func(status io.Reader) (int, error) {
			defer unblock.Close()
			var first struct {
				PID int `json:"child-pid"`
			}
			reports = json.NewDecoder(status)
			err := reports.Decode(&first)
			if err == nil {
				if err = b.limits.apply(first.PID); err != nil {
					_ = syscall.Kill(first.PID, syscall.SIGKILL)
				}
			}
			return first.PID, err
		},
		// bwrap reports an exit code only for a program that it did start.
		Ran: func() bool {
			for {
				var report map[string]any
				if err := reports.Decode(&report); err != nil || report["exit-code"] != nil {
					return err == nil
				}
			}
		},
	}, nil
}

// mounts returns the options that build the view, each folder before what is in it.
func (b *Box) mounts(shared []string) []string {
	v := b.with(shared)
	var options, sealing []string
	if v[temp].access != writable {
		options = append(options, "--tmpfs", temp)
	}
	options = append(options, "--proc", "/proc", "--dev", "/dev")
	for _, path := range slices.Sorted(maps.Keys(v)) {
		switch m, covered := v[path], v.around(path).shown(); {
		case m.access == writable:
			options = append(options, "--bind", m.source, path)
		case m.access == readable && !covered:
			options = append(options, "--ro-bind-try", path, path)
		case m.access == link && !covered:
			options = append(options, "--symlink", m.source, path)
		case m.access == hidden && v.around(path).access == readable:
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				options, sealing = append(options, "--tmpfs", path), append(sealing, "--remount-ro", path)
			} else if err == nil {
				options = append(options, "--ro-bind", os.DevNull, path)
			}
		}
	}
	return slices.Concat(options, sealing, []string{"--remount-ro", "/"})
}

// with returns the view with further folders to write.
func (b *Box) with(shared []string) View {
	if len(shared) == 0 {
		return b.View
	}
	v := maps.Clone(b.View)
	for _, dir := range shared {
		if m := v[temp]; m.access == writable && folders.Holds(temp, dir) {
			delete(v, temp) // see For
		}
		v[dir] = mount{writable, dir}
	}
	return v
}
