package hooks

import (
	"bytes"
	"context"
	"fmt"

	"github.com/basisd/basisd/internal/child"
	"github.com/basisd/basisd/tool"
)

// command asks by starting a program for each request.
type command struct{ *Participant }

func (c command) ask(ctx context.Context, r Request) (Answer, error) {
	out, secrets, err := c.run(ctx, r.line())
	switch {
	case err != nil:
		return Answer{}, err
	case !out.OK():
		return Answer{}, &failure{out.Ending, secrets.Quote(out.Stderr.Data)}
	case len(bytes.TrimSpace(out.Stdout.Data)) == 0:
		return Answer{}, &failure{`printed nothing, where {"decision": "allow"} would be no objection`, secrets.Quote(out.Stderr.Data)}
	}
	a, err := parseAnswer(out.Stdout.Data)
	if err != nil {
		return Answer{}, &failure{err.Error(), secrets.Quote(out.Stdout.Data)}
	}
	a.Reason = secrets.Hide(a.Reason)
	return a, nil
}

func (c command) run(ctx context.Context, stdin []byte) (child.Output, child.Secrets, error) {
	cmd, err := c.site.Command(c.program)
	if err != nil {
		return child.Output{}, nil, err
	}
	out, err := child.Run(ctx, child.Job{Command: cmd, Stdin: stdin, Timeout: c.timeout, Limit: tool.MaxOutput})
	if err == nil && out.Stdout.Dropped > 0 {
		err = fmt.Errorf("printed more than the limit of %d MiB", tool.MaxOutput>>20)
	}
	return out, cmd.Secrets, err
}
