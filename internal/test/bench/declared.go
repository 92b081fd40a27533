package main

import (
	"bytes"
	"context"
	"os/exec"
)

// declaredCall is a declared tool that runs cat, against a bare server that does the same.
var declaredCall = benchmark{
	name:  "declared",
	roles: map[string]func() error{"bare-cat": serveBareCat},
	measure: func(l *lab) ([]row, error) {
		echo := object{"description": echoDescription, "input_schema": echoSchema, "command": []string{"cat"}}
		if err := l.declare("tools", object{echoName: echo}); err != nil {
			return nil, err
		}
		return overStdio(l, "bare-cat", 1.15, nil)
	},
}

func serveBareCat() error {
	cat, err := exec.LookPath("cat") // once, so that a long PATH does not raise the floor
	if err != nil {
		return err
	}
	return serveBare(func(_ context.Context, input []byte) (string, error) {
		cmd := exec.Command(cat)
		cmd.Stdin = bytes.NewReader(input)
		output, err := cmd.Output()
		return string(output), err
	})
}
