package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	warmUpCalls = 500

	latencyRounds = 100
	latencyCalls  = 50

	rateRounds = 6
	rateCalls  = 1000
	callers    = 16
)

// load makes a number of calls, so many at a time, and checks every reply.
type load func(calls, atOnce int) error

// side is basisd or its floor, with the times taken so far.
type side struct {
	name    string
	load    load
	singles []time.Duration // each of one call, made alone
	bursts  []time.Duration // each of rateCalls calls
}

// p50 is the median call's time, in microseconds.
func (s *side) p50() float64 { return median(s.singles).Seconds() * 1e6 }

// rate is the median burst's calls per second.
func (s *side) rate() float64 { return rateCalls / median(s.bursts).Seconds() }

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func (s *side) warmUp() error { return s.load(warmUpCalls, 1) }

func (s *side) timeSingles() error {
	for range latencyCalls {
		start := time.Now()
		if err := s.load(1, 1); err != nil {
			return err
		}
		s.singles = append(s.singles, time.Since(start))
	}
	return nil
}

func (s *side) timeBurst() error {
	start := time.Now()
	err := s.load(rateCalls, callers)
	s.bursts = append(s.bursts, time.Since(start))
	return err
}

func (b benchmark) measure(ctx context.Context) (basisd, floor *side, err error) {
	l, err := newLab(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer l.close()
	basisd, floor = &side{name: "basisd"}, &side{name: "the floor"}
	if basisd.load, floor.load, err = b.setup(l); err != nil {
		return nil, nil, err
	}
	if err := interleave(1, (*side).warmUp, basisd, floor); err != nil {
		return nil, nil, err
	}
	if err := interleave(latencyRounds, (*side).timeSingles, basisd, floor); err != nil {
		return nil, nil, err
	}
	return basisd, floor, interleave(rateRounds, (*side).timeBurst, basisd, floor)
}

// interleave gives the sides short turns, and swaps who goes first, so that
// whatever else the machine is doing slows them alike.
func interleave(rounds int, turn func(*side) error, sides ...*side) error {
	for range rounds {
		for _, s := range sides {
			if err := turn(s); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
		slices.Reverse(sides)
	}
	return nil
}
