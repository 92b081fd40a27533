package tenancy

import (
	"context"

	"github.com/basisd/basisd/agent"
)

// herald is the store as runs have it. Whoever reads an event may act on it at once,
// by answering its question or sending the next message, so the service hears of it before it is stored.
type herald struct {
	agent.Store
	service *Service
}

func (h herald) Drive(ctx context.Context, session string) (agent.Driver, error) {
	d, err := h.Store.Drive(ctx, session)
	return heraldDriver{d, h.service, session}, err
}

type heraldDriver struct {
	agent.Driver
	service *Service
	session string
}

func (d heraldDriver) Append(ctx context.Context, events ...agent.Event) error {
	for _, e := range events {
		switch s := d.service; {
		case e.Type == agent.PermissionRequested && s.Approver == nil:
			if err := s.announce(ctx, d.session, e.CallID); err != nil {
				return err
			}
		case e.Outcome == string(agent.Interrupted): // its question may have outlived its process
			s.withdraw(ctx, e.CallID)
		default:
			s.expect(d.session, e)
		}
	}
	defer d.service.bell.ring(d.session)
	return d.Driver.Append(ctx, events...)
}
