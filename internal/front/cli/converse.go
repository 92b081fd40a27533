package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/tool"
	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"
	"mvdan.cc/sh/v3/syntax"
)

// pipeTimeout is how many milliseconds a pipe has to say anything. Whoever started us may have left one open and idle.
const pipeTimeout = 3000

// readPrompt returns the prompt, and after it whatever is piped in.
func (a *app) readPrompt(ctx context.Context, args []string) (string, error) {
	given := strings.Join(args, "")
	info, err := os.Stdin.Stat()
	switch piped := err == nil && (info.Mode().IsRegular() || info.Mode()&fs.ModeNamedPipe != 0); {
	case given == "-" || len(args) == 0 && !isTerminal(os.Stdin):
		given = ""
	case !piped:
		return given, nil
	case !awaitStdin():
		a.log.Warn("going on without stdin, which has said nothing: to wait for it, put the prompt there too")
		return given, nil
	}
	more, err := readStdin(ctx, tool.MaxInput+1)
	if given != "" && len(more) > 0 {
		given += "\n\n"
	}
	return given + string(more), err
}

func awaitStdin() bool {
	for {
		if ready, err := unix.Poll([]unix.PollFd{{Events: unix.POLLIN}}, pipeTimeout); !errors.Is(err, unix.EINTR) {
			return ready > 0
		}
	}
}

// repeatable returns the flags that were given, as a shell would take them, but for those that a resume has no use for.
func repeatable(flags *pflag.FlagSet) (line string) {
	flags.Visit(func(f *pflag.Flag) {
		value := f.Value.String()
		if list, ok := f.Value.(pflag.SliceValue); ok {
			value = strings.Join(list.GetSlice(), ",")
		}
		quoted, _ := syntax.Quote(value, syntax.LangBash) // only a NUL fails, and no argument has one
		switch {
		case slices.Contains([]string{"resume", "workspace", "ref"}, f.Name):
		case f.NoOptDefVal == value && value != "":
			line += " --" + f.Name
		default:
			line += " --" + f.Name + "=" + quoted
		}
	})
	return line
}

// converse makes one run, and shows it. A reader that has gone cancels it.
func (a *app) converse(ctx context.Context, session agent.Session, prompt string, asJSON bool, flags string) error {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Escaped in a pipe too, which may end on the screen that asks.
	show := (&narrator{text: a.stdout, notes: a.stderr, screen: &a.screen}).tell
	if asJSON {
		show = func(e agent.Event) error { return printJSON(e) }
	}
	var unshown error
	report, err := session.Send(a.withPerson(ctx), prompt, func(e agent.Event) {
		if err := show(e); err != nil {
			unshown = err
			cancel()
		}
	})
	again := fmt.Sprintf("to go on: basisd run%s --resume %s", flags, session.ID())
	_, badPrompt := errors.AsType[*agent.PromptError](err)
	switch {
	case unshown != nil:
		return fmt.Errorf("%w; what was said is kept: basisd sessions show %s", unshown, session.ID())
	case report.StoppedBy == agent.OutputLimit:
		return &exitError{exitBound, fmt.Sprintf("stopped by %s; %s continue", report.StoppedBy, again)}
	case report.Status == agent.Stopped:
		return &exitError{exitBound, fmt.Sprintf("stopped by %s; %s", report.StoppedBy, again)}
	case report.Status == agent.Cancelled:
		return fmt.Errorf("cancelled; %s", again)
	case report.Status == agent.Failed:
		return fmt.Errorf("%w\n%s", err, again)
	case badPrompt || errors.Is(err, agent.ErrNoPrompt):
		return usagef("%v", err)
	}
	return err
}
