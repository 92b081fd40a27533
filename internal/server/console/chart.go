package console

import (
	"slices"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/store/audit"
)

const (
	charted     = 500 // the most calls, so that the chart costs the same however busy the day was
	chartBars   = 60
	chartHeight = 40
)

type span struct {
	length time.Duration
	words  string
}

var spans = []span{{time.Hour, "hour"}, {6 * time.Hour, "6 hours"}, {24 * time.Hour, "24 hours"}}

// chart counts recent calls over the shortest span that holds them.
type chart struct {
	Span          string
	Calls, Denied int
	Partial       bool // there were more in the span
	Bars          []bar
}

// bar is in the units of the chart's viewBox.
type bar struct {
	Calls, Denied                       int
	X, Y, Height, DeniedY, DeniedHeight int
}

func chartOf(calls []audit.Call, now time.Time) chart {
	calls = slices.DeleteFunc(calls, func(c audit.Call) bool { return now.Sub(c.Time) > spans[len(spans)-1].length })
	s := spans[0]
	for _, longer := range spans[1:] {
		if slices.ContainsFunc(calls, func(c audit.Call) bool { return now.Sub(c.Time) > s.length }) {
			s = longer
		}
	}
	c := chart{Span: s.words, Calls: len(calls), Partial: len(calls) == charted, Bars: make([]bar, chartBars)}
	step, most := s.length/chartBars, 1
	for _, call := range calls {
		age := int(now.Truncate(step).Sub(call.Time.Truncate(step)) / step)
		b := &c.Bars[chartBars-1-min(max(age, 0), chartBars-1)]
		if b.Calls++; call.Outcome == string(host.Denied) {
			b.Denied++
			c.Denied++
		}
		most = max(most, b.Calls)
	}
	height := func(n int) int { return (n*chartHeight + most - 1) / most } // rounded up, so that one call shows
	for i := range c.Bars {
		b := &c.Bars[i]
		b.X, b.Height, b.DeniedHeight = 10*i, max(height(b.Calls), 1), height(b.Denied)
		b.Y, b.DeniedY = chartHeight-b.Height, chartHeight-b.DeniedHeight
	}
	return c
}
