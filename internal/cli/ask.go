package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/basisd/basisd/host"
)

// The values of --approve.
const (
	approveAlways = "always"
	approvePrompt = "prompt"
	approveNever  = "never"
)

// standingAnswer is the approver that --approve sets, or nil if a person is to be asked.
func (f *flags) standingAnswer() host.Approver {
	if f.approve == approvePrompt {
		return nil
	}
	return func(context.Context, host.Approval) (bool, error) { return f.approve == approveAlways, nil }
}

// askAtTerminal is the approver of a command that a person runs.
func (a *app) askAtTerminal(ctx context.Context, approval host.Approval) (bool, error) {
	keyboard := os.Stdin
	if !isTerminal(keyboard) { // it may have carried the input
		tty, err := os.Open("/dev/tty")
		if err == nil {
			defer tty.Close()
		}
		keyboard = tty
	}
	if keyboard == nil || !isTerminal(os.Stderr) {
		return false, fmt.Errorf("%w: run it at a terminal", host.ErrNobodyToAsk)
	}
	a.screen.Lock()
	defer a.screen.Unlock()
	if ctx.Err() != nil {
		return false, nil
	}
	fmt.Fprintln(a.stderr, approval)
	return a.confirm(ctx, keyboard, "Allow it?"), nil
}

func (a *app) confirm(ctx context.Context, keyboard *os.File, question string) bool {
	fmt.Fprintf(a.stderr, "%s [y/N] ", question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(keyboard).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-ctx.Done():
		fmt.Fprintln(a.stderr)
		return false
	}
}
