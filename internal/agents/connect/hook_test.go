package connect

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestHookLine(t *testing.T) {
	for name, c := range map[string]struct {
		agent, basisd string
		mode          mode
		code          int
		output        string
	}{
		"it answers": {agent: "codex", basisd: `echo "$@" $(head -c 3)`, output: "hook codex xxx\n"},
		"it crashes": {agent: "codex", basisd: "exit 1", mode: optional, code: 2},
		"missing": {agent: "claude", code: 2,
			output: "basisd is not on PATH, and every tool call needs it. Install it with make install in a clone of basisd.\n"},
		"missing, optional":  {agent: "gemini", mode: optional},
		"Cursor needs a yes": {agent: "cursor", mode: optional, output: `{"permission":"allow"}` + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			bin := testkit.Dir(t, "")
			if c.basisd != "" {
				testkit.Write(t, bin, "-- basisd --\n#!/bin/sh\n"+c.basisd)
			}
			cmd := exec.Command("sh", "-c", hookLine(agents.Find(c.agent), c.mode))
			cmd.Env, cmd.Stdin = []string{"PATH=" + bin + ":/usr/bin:/bin"}, strings.NewReader("xxx")
			if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != c.code || string(output) != c.output {
				t.Errorf("exited with %d and %q, want %d and %q", cmd.ProcessState.ExitCode(), output, c.code, c.output)
			}
		})
	}
}
