package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// timeLimit ends a benchmark whose server has stopped answering.
const timeLimit = 5 * time.Minute

// lab is one benchmark's temporary home, which is also its workspace, and the servers running there.
type lab struct {
	ctx     context.Context
	cancel  context.CancelFunc
	home    string
	self    string // this program
	clients []*client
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
	for _, c := range l.clients {
		c.close()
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

// declare writes .basis/KIND.json, and consents to its entries as a user would.
func (l *lab) declare(kind string, entries any) error {
	dir := filepath.Join(l.home, ".basis")
	text, err := json.Marshal(object{"schema": 1, kind: entries})
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, kind+".json"), text, 0o644)); err != nil {
		return err
	}
	if err := l.basisd("trust", "--yes").Run(); err != nil {
		return fmt.Errorf("basisd trust: %w", err)
	}
	return nil
}

// overStdio starts `basisd mcp`, and this program in the role of its floor. Each must serve the echo tool.
func (l *lab) overStdio(floorRole string) (basisd, floor load, err error) {
	if basisd, err = l.connect(l.basisd("mcp")); err != nil {
		return nil, nil, err
	}
	floor, err = l.connect(l.command(l.self, floorRole))
	return basisd, floor, err
}

func (l *lab) connect(server *exec.Cmd) (load, error) {
	c, err := startClient(server)
	if err != nil {
		return nil, err
	}
	l.clients = append(l.clients, c)
	return c.echo, c.initialize()
}
