package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/store/audit"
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
	return host.StandingAnswer(f.approve == approveAlways)
}

// runApprover is the approver of a run. Its questions come when nobody expects them, so what was typed before one is no answer.
func (a *app) runApprover() host.Approver {
	if a.approve != approvePrompt {
		return a.standingAnswer()
	}
	return func(ctx context.Context, approval host.Approval) (bool, error) { return a.ask(ctx, approval, true) }
}

// askAtTerminal is the approver of a command that makes one call.
func (a *app) askAtTerminal(ctx context.Context, approval host.Approval) (bool, error) {
	return a.ask(ctx, approval, false)
}

func (a *app) ask(ctx context.Context, approval host.Approval, afresh bool) (bool, error) {
	a.screen.Lock()
	defer a.screen.Unlock()
	keyboard, release, err := openKeyboard()
	if err != nil {
		return false, err
	}
	defer release()
	if afresh {
		discardTyped(keyboard)
	}
	if ctx.Err() != nil {
		return false, nil
	}
	fmt.Fprintln(a.stderr, approval)
	host.AnsweredBy(ctx, audit.User())
	return a.yesOrNo(ctx, keyboard, "Allow it?")
}

// openKeyboard fails with [host.ErrNobodyToAsk] unless a person is at the terminal.
func openKeyboard() (keyboard *os.File, release func(), err error) {
	if name := agentAbove(); name != "" {
		return nil, nil, fmt.Errorf("%w: %s is set, so this terminal is an agent's", host.ErrNobodyToAsk, name)
	}
	if isTerminal(os.Stderr) {
		// Not stdin, which may have carried the input, and whose reader would outlive a question that gets no answer.
		if tty, err := os.Open("/dev/tty"); err == nil {
			return tty, func() { _ = tty.Close() }, nil
		} else if isTerminal(os.Stdin) {
			return os.Stdin, func() {}, nil
		}
	}
	return nil, nil, fmt.Errorf("%w, with no terminal", host.ErrNobodyToAsk)
}

func discardTyped(keyboard *os.File) {
	if keyboard.SetReadDeadline(time.Now().Add(20*time.Millisecond)) == nil {
		_, _ = io.Copy(io.Discard, keyboard)
		_ = keyboard.SetReadDeadline(time.Time{})
	}
}

// agentAbove returns a variable, if one is set, that basisd or an agent with terminals of its own gives to the programs that it runs.
func agentAbove() string {
	for _, name := range []string{"BASIS_WORKDIR", "CODEX_THREAD_ID", "COPILOT_CLI", "CURSOR_AGENT", "GEMINI_CLI", "QWEN_CODE"} {
		if os.Getenv(name) != "" {
			return name
		}
	}
	return ""
}

func (a *app) confirm(ctx context.Context, keyboard *os.File, question string) bool {
	yes, _ := a.yesOrNo(ctx, keyboard, question)
	return yes
}

// yesOrNo fails if the input ends first, which is nobody's no.
func (a *app) yesOrNo(ctx context.Context, keyboard *os.File, question string) (bool, error) {
	line, err := a.readLine(ctx, keyboard, question+" [y/N] ")
	if errors.Is(err, io.EOF) {
		return false, fmt.Errorf("%w: the terminal's input ended with no answer", host.ErrNobodyToAsk)
	}
	return isYes(line), nil
}

func isYes(word string) bool { return strings.EqualFold(word, "y") || strings.EqualFold(word, "yes") }

// readLine returns what is typed after a prompt, without the space around it. Its error is io.EOF, or that of ctx.
func (a *app) readLine(ctx context.Context, keyboard *os.File, prompt string) (string, error) {
	fmt.Fprint(a.stderr, prompt)
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(keyboard).ReadString('\n')
		typed <- line
	}()
	select {
	case line := <-typed:
		if line != "" {
			return strings.TrimSpace(line), nil
		}
	case <-ctx.Done():
	}
	fmt.Fprintln(a.stderr)
	return "", cmp.Or(ctx.Err(), io.EOF)
}
