package chain

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/tool"
)

var errTooLong = fmt.Errorf("its answer is past the limit of %d MiB", tool.MaxOutput>>20)

// command asks by starting a program for each request.
type command struct{ *Participant }

func (c command) ask(ctx context.Context, r Request) (reply, error) {
	out, secrets, err := c.run(ctx, r.line(""))
	switch {
	case err != nil:
		return reply{}, err
	case !out.OK():
		return reply{}, &failure{out.Ending, secrets.Quote(out.Stderr.Data)}
	case len(bytes.TrimSpace(out.Stdout.Data)) == 0:
		const silent = `printed nothing, where {"decision": "allow"} would be no objection (a Claude Code hook needs format: claude)`
		return reply{}, &failure{silent, secrets.Quote(out.Stderr.Data)}
	}
	return readAnswer(out.Stdout.Data, secrets)
}

// readAnswer parses what a hook sent, and keeps the secrets that it was given out of all that we repeat.
func readAnswer(data []byte, secrets child.Secrets) (reply, error) {
	a, err := parseAnswer(data)
	if err != nil {
		return reply{}, &failure{err.Error(), secrets.Quote(data)}
	}
	a.Reason, a.secrets = secrets.Hide(a.Reason), secrets
	if !slices.Contains([]hooks.Decision{hooks.Allow, hooks.Deny, hooks.Modify, hooks.Ask, hooks.Replace}, a.Decision) {
		a.Decision = hooks.Decision(secrets.Hide(string(a.Decision)))
	}
	return a, nil
}

// run starts the program. env is what its format promises it, which is no part of the entry or of consent to it.
func (c command) run(ctx context.Context, stdin []byte, env ...string) (child.Output, child.Secrets, error) {
	cmd, err := c.site.Command(c.program)
	if err != nil {
		return child.Output{}, nil, err
	}
	for _, pair := range env {
		name, _, _ := strings.Cut(pair, "=")
		cmd.Env = append(slices.DeleteFunc(cmd.Env, func(given string) bool { return strings.HasPrefix(given, name+"=") }), pair)
	}
	out, err := child.Run(ctx, child.Job{Command: cmd, Stdin: stdin, Timeout: c.timeout, Limit: tool.MaxOutput, Hook: true})
	if c.site.Log.IsDebug() {
		c.site.Log.Debug("asked a hook", "hook", c.name,
			"stdout", cmd.Secrets.Quote(out.Stdout.Data), "stderr", cmd.Secrets.Quote(out.Stderr.Data))
	}
	if err == nil && out.Stdout.Dropped > 0 {
		err = errTooLong
	}
	return out, cmd.Secrets, err
}
