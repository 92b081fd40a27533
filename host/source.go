package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/kinds"
	"github.com/basisd/basisd/tool"
)

// startTimeout is how long Open and Reload wait for plugins and servers. A slower one adds its tools when it is ready.
const startTimeout = 5 * time.Second

// stage is where a source stands. A program offers its tools each time it comes up, so the last two follow each other freely.
//
//	dormant --need--> waiting <--offer--> serving
type stage int

const (
	dormant stage = iota // lazy, and not yet needed: whatever it has offered is not in the view
	waiting              // it has offered nothing that could be taken; its previous version serves, if it has one
	serving              // its tools are in the view
)

// source is the place in a workspace of a program that brings tools, such as a plugin or an MCP server.
type source struct {
	kinds.Provider
	from     provenance
	code     stamp.Set // a plugin's program, as it was before it started
	starting sync.Once
	settled  chan struct{}  // closed when the first start has succeeded or failed
	calls    sync.WaitGroup // in flight to its tools

	// Guarded by the catalog's lock.
	state    stage
	entries  []*entry
	previous *source // the version before a reload, until this one is serving
	refusal  error   // why the names that it had offered while dormant were refused
}

// sources are in the order of their files.
type sources []*source

// running returns the sources, and their previous versions. The caller holds the catalog's lock.
func (all sources) running() sources {
	running := slices.Clone(all)
	for _, s := range all {
		if s.previous != nil {
			running = append(running, s.previous)
		}
	}
	return running
}

// mayHave returns those that could be the one to provide a tool.
func (all sources) mayHave(name string) sources {
	return slices.DeleteFunc(slices.Clone(all), func(s *source) bool {
		return !strings.HasPrefix(name, s.from.prefix) || strings.HasPrefix(name, bridge.NamePrefix) != s.from.bridged()
	})
}

// resolve waits for the sources that could provide a tool which the view lacks, or hide the one that it has.
func (c *catalog) resolve(ctx context.Context, v *view, name string) {
	if e := v.tools[name]; e == nil {
		c.need(ctx, v.sources.mayHave(name))
	} else if c.lazy {
		rivals := slices.DeleteFunc(v.sources.mayHave(name), func(s *source) bool { return !outranks(s.from, e.from()) })
		if len(rivals) > 0 {
			c.need(ctx, rivals)
		}
	}
}

// succeed returns the running source that s would be the same as, or else s, with its previous version.
func (s *source) succeed(running sources) *source {
	for _, prior := range running {
		a, b := prior.from.program, s.from.program
		switch {
		case a.Kind != b.Kind || a.Name != b.Name:
		case prior.from.site.Package != nil && s.from.site.Package != nil && a.Origin.File != b.Origin.File: // which may both be there
		case a.Origin.Scope == b.Origin.Scope && prior.from.digest == s.from.digest && prior.code.Equal(s.code):
			return prior
		case prior.state == serving:
			s.previous, s.state = prior, waiting
		}
	}
	return s
}

func (c *catalog) start(s *source) {
	s.starting.Do(func() {
		go func() {
			defer close(s.settled)
			err := s.Start(c.life, func(tools []tool.Tool) error { return c.offer(s, tools) }) // it logs its own failure
			c.mu.Lock()
			defer c.mu.Unlock()
			if err != nil && s.previous != nil && c.inView(s) {
				const advice = "%s goes on as it was until its new version starts; if the two cannot run at once, restart basisd"
				c.site.Log.Warn(fmt.Sprintf(advice, s.from.program))
			}
		}()
	})
}

// wake starts the sources that are not dormant, has those that failed try again, and returns the ones to wait for.
func (c *catalog) wake(all sources) (awake sources) {
	for _, s := range all {
		s.Retry() // whatever changed may be what it lacked, such as consent
		c.mu.Lock()
		if s.state != dormant {
			awake = append(awake, s)
			c.start(s)
		}
		c.mu.Unlock()
	}
	return awake
}

// await returns when the sources' first starts have succeeded or failed, or ctx ends.
func (all sources) await(ctx context.Context) {
	for _, s := range all {
		select {
		case <-s.settled:
		case <-ctx.Done():
		}
	}
}

func (all sources) awaitBriefly(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	all.await(ctx)
}

// need waits for sources' first start, and adds the tools of the dormant ones. It goes
// in the files' order, so that a contested name never falls to whichever was quicker.
func (c *catalog) need(ctx context.Context, all sources) {
	for _, s := range all {
		c.start(s)
	}
	all.await(ctx)
	defer c.notify()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range all {
		if s.state != dormant || !c.inView(s) {
			continue
		}
		s.take(s.entries)
		if s.refusal = c.publish(c.view.setup, c.lease.Claim); s.refusal != nil {
			s.take(nil)
			if c.site.Copy != nil { // whose user may not be told
				c.site.Log.Warn(fmt.Sprintf("%s is not running: %v", s.from.program, s.refusal))
			}
		}
	}
}

// take gives a source the entries that the next view will have.
func (s *source) take(entries []*entry) {
	s.entries, s.state = entries, waiting
	if len(entries) > 0 {
		s.state = serving
	}
}

func (c *catalog) inView(s *source) bool {
	return c.view != nil && slices.Contains(c.view.sources.running(), s)
}

// offer takes a source's tools. If they are malformed, or a name is taken, that source alone is left with none.
func (c *catalog) offer(s *source, tools []tool.Tool) error {
	if p := s.from.site.Package; p != nil {
		tools = slices.DeleteFunc(slices.Clone(tools), func(t tool.Tool) bool { return !p.Takes(t.Spec().Name) })
	}
	entries, err := newEntries(tools, s.from)
	for _, e := range entries {
		e.source = s
	}
	defer c.notify()
	c.mu.Lock()
	defer c.mu.Unlock()
	s.entries, s.refusal = entries, nil
	if s.state == dormant {
		return err
	}
	s.take(entries)
	if !c.inView(s) { // as during Open, which publishes them all at once
		return err
	}
	previous := s.previous
	s.previous = nil
	if err == nil {
		err = c.publish(c.view.setup, c.lease.Replace)
	}
	if err != nil {
		s.take(nil)
		s.previous = previous
		_ = c.publish(c.view.setup, c.lease.Replace) // it asks for no name that it does not hold
	} else if previous != nil {
		c.retire(previous)
	}
	return err
}

// report returns how many tools a source has and, as far as a caller may know it, why it has failed.
func (c *catalog) report(s *source) (tools int, trouble error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range s.entries {
		if e.listed() {
			tools++
		}
	}
	return tools, c.site.Copy.Redact(s.from.program, cmp.Or(s.refusal, s.Err()))
}
