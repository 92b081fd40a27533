package child

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

// full is a sandbox that never has room.
type full struct{ Sandbox }

func (full) Turn(ctx context.Context, _ bool) (func(), error) {
	<-ctx.Done()
	return nil, context.Cause(ctx)
}

func TestAHookGivesUpWaitingForItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := Run(t.Context(), Job{Command: Command{Sandbox: full{}}, Hook: true})
		if !errors.Is(err, ErrNoTurn) || !errors.Is(err, TimeoutError(hookWait)) {
			t.Errorf("got %v", err)
		}
	})
}
