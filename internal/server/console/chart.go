package console

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/server/trail"
)

const (
	chartBars   = 60
	chartHeight = 40
	dayMinutes  = 24 * 60
)

// spans are tried in turn, when the filters give no time.
var spans = []struct {
	minutes int
	words   string
}{{60, "in the last hour"}, {6 * 60, "in the last 6 hours"}, {dayMinutes, "in the last 24 hours"}}

// chart counts the calls that the filters choose: over their times, or else over the shortest span that holds the last day's.
type chart struct {
	Span          string
	Calls, Denied int
	Withheld      int
	Bars          []bar
}

// bar is in the units of the chart's viewBox.
type bar struct {
	Calls, Denied                       int
	X, Y, Height, DeniedY, DeniedHeight int
}

func loadChart(ctx context.Context, h *tenancy.History, q trail.Query, now time.Time) (chart, error) {
	const layout = "2 Jan 2006 15:04"
	var span string
	end, steps := cmp.Or(q.Until, now.Truncate(time.Minute).Add(time.Minute)), dayMinutes
	if given := !q.Since.IsZero() || !q.Until.IsZero(); given {
		q.Since = cmp.Or(q.Since, end.Add(-24*time.Hour))
		span, steps = "from "+q.Since.UTC().Format(layout)+" to "+end.UTC().Format(layout)+" UTC", chartBars
	} else {
		q.Since = end.Add(-24 * time.Hour)
	}
	step := max(end.Sub(q.Since)/time.Duration(steps), time.Second)
	calls, err := h.Counts(ctx, q, step)
	among := func(outcome string) (counts map[int]int) {
		if asked := q.Is["outcome"]; asked == outcome {
			return calls
		} else if asked == "" && len(calls) > 0 && err == nil {
			counts, err = h.Counts(ctx, q.With("outcome", outcome), step)
		}
		return counts
	}
	denied, withheld := among(string(host.Denied)), among(trail.Withheld)
	first := 0
	if span == "" {
		oldest := 0 // so that with no calls, it says how far back it looked
		if len(calls) > 0 {
			oldest = slices.Min(slices.Collect(maps.Keys(calls)))
		}
		for _, s := range slices.Backward(spans) {
			if oldest >= dayMinutes-s.minutes {
				span, first = s.words, dayMinutes-s.minutes
			}
		}
	}
	c := chartOf(span, calls, denied, first, steps)
	for _, n := range withheld {
		c.Withheld += n
	}
	return c, err
}

// chartOf spreads the steps from first to end over the bars. A call from a clock that is ahead goes in the last.
func chartOf(span string, calls, denied map[int]int, first, end int) chart {
	c, most := chart{Span: span, Bars: make([]bar, chartBars)}, 1
	for i, n := range calls {
		b := &c.Bars[min((i-first)*chartBars/(end-first), chartBars-1)]
		b.Calls, b.Denied = b.Calls+n, b.Denied+denied[i]
		c.Calls, c.Denied, most = c.Calls+n, c.Denied+denied[i], max(most, b.Calls)
	}
	height := func(n int) int { return (n*chartHeight + most - 1) / most } // rounded up, so that one call shows
	for i := range c.Bars {
		b := &c.Bars[i]
		b.X, b.Height, b.DeniedHeight = 10*i, max(height(b.Calls), 1), height(b.Denied)
		b.Y, b.DeniedY = chartHeight-b.Height, chartHeight-b.DeniedHeight
	}
	return c
}
