package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// timeLimit ends a benchmark whose server has stopped answering.
const timeLimit = 20 * time.Minute

// lab is one benchmark's temporary home, which is also its workspace, and the servers running there.
type lab struct {
	ctx     context.Context
	cancel  context.CancelFunc
	home    string
	self    string // this program
	closers []func()
}

func newLab(ctx context.Context) (*lab, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "bench")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	return &lab{ctx: ctx, cancel: cancel, home: home, self: self}, nil
}

func (l *lab) close() {
	for _, end := range slices.Backward(l.closers) {
		end()
	}
	l.cancel()
	_ = os.RemoveAll(l.home)
}

func (l *lab) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.ctx, program, args...)
	cmd.Dir, cmd.Stderr = l.home, os.Stderr
	cmd.Env = []string{"HOME=" + l.home, "PATH=" + os.Getenv("PATH")}
	return cmd
}

func (l *lab) basisd(args ...string) *exec.Cmd {
	return l.command(filepath.Join(filepath.Dir(l.self), "basisd"), append(args, "-C", l.home)...)
}

// object is a JSON object.
type object = map[string]any

func writeManifest(root, kind string, entries any) error {
	dir := filepath.Join(root, ".basis")
	return errors.Join(os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, kind+".json"), rawjson.Must(object{"schema": 1, kind: entries}), 0o644))
}

// declare writes .basis/KIND.json, and consents to its entries as a user would.
func (l *lab) declare(kind string, entries any) error {
	if err := writeManifest(l.home, kind, entries); err != nil {
		return err
	}
	if err := l.basisd("trust", "--yes").Run(); err != nil {
		return fmt.Errorf("basisd trust: %w", err)
	}
	return nil
}

// connect starts an MCP server that offers the echo tool.
func (l *lab) connect(server *exec.Cmd) (*client, error) {
	c, err := startClient(server)
	if err != nil {
		return nil, err
	}
	l.closers = append(l.closers, c.close)
	return c, c.initialize()
}

// prints runs a command that must succeed, with exactly this output.
func prints(cmd *exec.Cmd, want string) error {
	got, err := cmd.Output()
	if err == nil && string(got) != want {
		err = fmt.Errorf("got %.200q, want %q", got, want)
	}
	return err
}
