package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/host"
)

const (
	workspaceCount = 1000
	toolsEach      = 20
	allowanceKiB   = 200
)

// manyWorkspaces is one `basisd mcp --http` with 1,000 workspaces, which it calls in turn, against another with one.
var manyWorkspaces = benchmark{name: "workspaces", measure: func(l *lab) ([]row, error) {
	dirs := make([]string, workspaceCount)
	for i := range dirs {
		dirs[i] = filepath.Join(l.home, fmt.Sprint("repo", i))
		if err := writeManifest(dirs[i], "tools", catTools(toolsEach, dirs[i])); err != nil {
			return nil, err
		}
	}
	opening, err := turns{rounds: 3, times: 1}.medians(time.Millisecond, l.opening(dirs), l.opening(dirs[:workspaceCount/10]))
	if err != nil {
		return nil, err
	}
	many, callMany, err := l.serveWorkspaces(dirs)
	if err != nil {
		return nil, err
	}
	one, callOne, err := l.serveWorkspaces(dirs[:1])
	if err != nil {
		return nil, err
	}
	call, err := singles.medians(time.Microsecond, callMany, callOne)
	if err != nil {
		return nil, err
	}
	large, largeErr := residentKiB(many)
	small, smallErr := residentKiB(one)
	return []row{
		{"a call", call[0], call[1], "µs", 1.1},
		{"memory each", (large - small) / (workspaceCount - 1), allowanceKiB, "KiB", 1},
		{"opening", opening[0], opening[1], "ms", tenfold},
	}, errors.Join(largeErr, smallErr)
}}

// catTools returns n declared tools, the echo tool among them. No two have the same schema, here or under another mark.
func catTools(n int, mark string) object {
	tools := object{}
	for i := range n {
		name := fmt.Sprint("tool", i)
		if i == 0 {
			name = echoName
		}
		text := object{"type": "string", "description": fmt.Sprintf("What %s of %s repeats.", name, filepath.Base(mark))}
		tools[name] = object{"description": echoDescription, "command": []string{"cat"}, "input_schema": object{
			"type": "object", "properties": object{"text": text, "times": object{"type": "integer", "minimum": 1}},
			"required": []string{"text"},
		}}
	}
	return tools
}

// opening is a step that opens workspaces on one runtime, and closes it.
func (l *lab) opening(dirs []string) step {
	return func() error {
		runtime, err := l.runtime().WithLedger(audience.Scoped).Build()
		if err != nil {
			return err
		}
		for _, dir := range dirs {
			if _, err := host.NewWorkspaceBuilder(dir).WithRuntime(runtime).Open(l.ctx); err != nil {
				return err
			}
		}
		return runtime.Close()
	}
}

func (l *lab) serveWorkspaces(dirs []string) (*exec.Cmd, step, error) {
	args := []string{"mcp", "--trust", "--http", "127.0.0.1:0"}
	for _, dir := range dirs {
		args = append(args, filepath.Base(dir)+"="+dir)
	}
	server := l.basisd(args...)
	first, err := l.listen(server)
	if err != nil {
		return nil, nil, err
	}
	lines, err := l.dial(first, 1)
	if err != nil {
		return nil, nil, err
	}
	sessions := make([]*webSession, len(dirs))
	for i, dir := range dirs {
		if sessions[i], err = lines[0].open(first.JoinPath("..", filepath.Base(dir))); err != nil {
			return nil, nil, err
		}
	}
	turn := 0
	return server, func() error {
		turn++
		return lines[0].echo(sessions[turn%len(sessions)])
	}, nil
}
