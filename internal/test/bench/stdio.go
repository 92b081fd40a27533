package main

import "time"

const (
	burstCalls = 1000
	callers    = 16
)

var (
	singles = turns{rounds: 100, times: 50}
	bursts  = turns{rounds: 10, times: 1}
)

// overStdio compares `basisd mcp` with this program in the role of its floor: one call at a time, then in bursts.
// denies has a text for each hook, which that hook must deny.
func overStdio(l *lab, floorRole string, target float64, denies map[string]string) ([]row, error) {
	basisd, err := l.connect(l.basisd("mcp"))
	for hook, text := range denies {
		if err == nil {
			err = deniedBy(hook, basisd.say(text))
		}
	}
	if err != nil {
		return nil, err
	}
	floor, err := l.connect(l.command(l.self, floorRole))
	if err != nil {
		return nil, err
	}
	call, err := singles.medians(time.Microsecond, basisd.single, floor.single)
	if err != nil {
		return nil, err
	}
	burst, err := bursts.medians(time.Second, basisd.burst, floor.burst)
	if err != nil {
		return nil, err
	}
	return []row{{"", call[0], call[1], "µs", target}, {"16 callers", burstCalls / burst[0], burstCalls / burst[1], perSecond, 0}}, nil
}

func (c *client) single() error { return c.echo(1, 1) }
func (c *client) burst() error  { return c.echo(burstCalls, callers) }
