package tenancy

import "context"

// costly is a kind of one tenant's work that can take hundreds of MiB.
type costly struct{ tenant, kind string }

// inTurn does such work two at a time. It must wait for no client, who would hold up the others.
func (s *Service) inTurn(ctx context.Context, c costly, work func() error) error {
	held, _ := s.turns.LoadOrStore(c, make(chan struct{}, 2))
	places := held.(chan struct{})
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
		return work()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
