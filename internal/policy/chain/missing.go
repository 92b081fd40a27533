package chain

import (
	"context"
	"errors"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
)

// Missing stands for hooks that should apply and cannot be read. It fails every call, with the problem.
func Missing(site launch.Site, name string, why conf.Problem) *Participant {
	p, _ := newParticipant(name, "", nil, 0)
	p.site, p.digest, p.asker = site, launch.Digest(name, why.Message), missing{errors.New(why.Message)}
	p.program = launch.Program{Kind: launch.Hook, Name: name, Origin: why.Origin}
	return p
}

type missing struct{ why error }

func (m missing) ask(context.Context, Request) (reply, error) { return reply{}, m.why }
