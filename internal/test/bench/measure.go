package main

import (
	"fmt"
	"slices"
	"time"
)

// step is one piece of work to be timed. It checks its own reply.
type step func() error

// turns is how steps share the machine: so many rounds, in which each runs so many times.
type turns struct{ rounds, times int }

// medians returns each step's median time, in a unit. A first round warms up
// and is not counted. Turns are short, and their order is reversed each round,
// so that whatever else the machine is doing slows the steps alike.
func (t turns) medians(unit time.Duration, steps ...step) ([]float64, error) {
	samples := make([][]time.Duration, len(steps))
	for round := range 1 + t.rounds {
		order := slices.All(steps)
		if round%2 == 1 {
			order = slices.Backward(steps)
		}
		for i, run := range order {
			for range t.times {
				start := time.Now()
				if err := run(); err != nil {
					return nil, fmt.Errorf("side %d of %d: %w", i+1, len(steps), err)
				}
				samples[i] = append(samples[i], time.Since(start))
			}
		}
	}
	medians := make([]float64, len(steps))
	for i, all := range samples {
		warm := slices.Sorted(slices.Values(all[t.times:]))
		medians[i] = float64(warm[len(warm)/2]) / float64(unit)
	}
	return medians, nil
}
