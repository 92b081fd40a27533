package keeper

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/tool"
)

// Offer takes the tools that a service now has. An error refuses them.
type Offer = func([]tool.Tool) error

// Life is an Instance that can say how it ended.
type Life interface {
	Instance
	Ending() string // "exited with code 1"
}

// Service is a kept program that brings tools: a plugin, or an MCP server.
type Service[T Life] struct {
	*Keeper[T]
	site    launch.Site
	program launch.Program
	consent *launch.Consent // to the entry, which never changes
	offer   atomic.Pointer[Offer]
	failure string // the last one logged; only the Keeper's goroutine touches it
}

// NewService returns a Service whose lives begin with start, which offers their tools.
func NewService[T Life](site launch.Site, program launch.Program, start func(context.Context, Offer) (T, error)) *Service[T] {
	s := &Service[T]{site: site, program: program, consent: site.Question(program)}
	s.Keeper = New(func(ctx context.Context) (T, error) {
		life, err := start(ctx, *s.offer.Load())
		s.report(ctx, life, err)
		return life, err
	})
	return s
}

// report logs a failure once, however often it recurs, and the unexpected end of a life.
func (s *Service[T]) report(ctx context.Context, life T, err error) {
	if err != nil {
		if ctx.Err() == nil && err.Error() != s.failure {
			s.site.Log.Warn(fmt.Sprintf("%s did not start: %v", s.program, err))
		}
		s.failure = err.Error()
		return
	}
	s.failure = ""
	go func() {
		<-life.Done()
		if ctx.Err() == nil {
			s.site.Log.Warn(fmt.Sprintf("%s %s, and will be restarted", s.program, life.Ending()))
		}
	}()
}

// Program returns what the service starts.
func (s *Service[T]) Program() launch.Program { return s.program }

// Start starts the service if need be, and waits for the attempt. Each time it
// comes up, offer is given its tools; if offer refuses them, that start has failed.
func (s *Service[T]) Start(ctx context.Context, offer Offer) error {
	s.offer.Store(&offer)
	_, err := s.Get(ctx)
	return err
}

// Call runs one call on the current life, once. It is never sent again: a
// program that died may have done the work first. has says whether that life
// still has the tool which the call was validated for.
func (s *Service[T]) Call(ctx context.Context, has func(T) bool, call func(T) (tool.Result, error)) (tool.Result, error) {
	life, err := s.lifeFor(ctx, has)
	if err != nil {
		return tool.Result{}, child.NotStarted(err)
	}
	result, err := call(life)
	if errors.Is(err, child.ErrNotStarted) {
		err = fmt.Errorf("%s did not run the call: %w", s.program, err)
	} else if err != nil {
		err = fmt.Errorf("%s failed during the call, which may have had effects and was not repeated: %w", s.program, err)
	}
	result.Content = cut(result.Content)
	return result, err
}

// lifeFor returns the life that may take a call.
func (s *Service[T]) lifeFor(ctx context.Context, has func(T) bool) (life T, err error) {
	if err := s.site.Ask(s.consent); err != nil { // consent may have been taken back since it started
		return life, fmt.Errorf("%s: %w", s.program, err)
	}
	if life, err = s.Get(ctx); err != nil {
		return life, fmt.Errorf("%s is not running: %w", s.program, err)
	}
	if !has(life) {
		return life, fmt.Errorf("not run: %s changed this tool after the call was checked; call again", s.program)
	}
	return life, nil
}

// cut holds a result's text, all parts together, to the limit on any program's output.
func cut(content []tool.Content) []tool.Content {
	total, last := 0, -1
	var kept string
	for i, c := range content {
		if room := tool.MaxOutput - total; last < 0 && len(c.Text) > room {
			last, kept = i, c.Text[:room]
		}
		total += len(c.Text)
	}
	if last < 0 {
		return content
	}
	notice := child.CutNotice(tool.MaxOutput, int64(total-tool.MaxOutput))
	return append(content[:last], tool.Content{Type: tool.TextContent, Text: kept + notice})
}
