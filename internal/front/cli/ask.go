package cli

import (
	"bufio"
	"context"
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
	if name := agentAbove(); name != "" {
		return false, fmt.Errorf("%w: %s is set, so this terminal is an agent's", host.ErrNobodyToAsk, name)
	}
	// Not stdin, which may have carried the input, and whose reader would outlive a question that gets no answer.
	keyboard, err := os.Open("/dev/tty")
	if err == nil {
		defer keyboard.Close()
	} else if isTerminal(os.Stdin) {
		keyboard, err = os.Stdin, nil
	}
	if err != nil || !isTerminal(os.Stderr) {
		return false, fmt.Errorf("%w, with no terminal", host.ErrNobodyToAsk)
	}
	if afresh && keyboard.SetReadDeadline(time.Now().Add(20*time.Millisecond)) == nil {
		_, _ = io.Copy(io.Discard, keyboard)
		_ = keyboard.SetReadDeadline(time.Time{})
	}
	if ctx.Err() != nil {
		return false, nil
	}
	fmt.Fprintln(a.stderr, approval)
	host.AnsweredBy(ctx, audit.User())
	return a.yesOrNo(ctx, keyboard, "Allow it?")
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
	fmt.Fprintf(a.stderr, "%s [y/N] ", question)
	answer := make(chan string, 1)
	go func() {
		defer close(answer)
		if line, _ := bufio.NewReader(keyboard).ReadString('\n'); line != "" {
			answer <- strings.ToLower(strings.TrimSpace(line))
		}
	}()
	select {
	case word, answered := <-answer:
		if !answered {
			fmt.Fprintln(a.stderr)
			return false, fmt.Errorf("%w: the terminal's input ended with no answer", host.ErrNobodyToAsk)
		}
		return word == "y" || word == "yes", nil
	case <-ctx.Done():
		fmt.Fprintln(a.stderr)
		return false, nil
	}
}
