package ship

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/basisd/basisd/internal/process/flock"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/cenkalti/backoff/v5"
	"github.com/hashicorp/go-hclog"
)

const (
	pollInterval    = time.Second
	contactInterval = time.Minute
)

// Shipper sends the log in a data folder to an endpoint. It only reads the log, and shares no lock with its writers.
type Shipper struct {
	DataDir string
	To      *Endpoint
	Version string
	Again   bool // start by forgetting what the endpoint has accepted
	Log     hclog.Logger

	contact time.Time // when a batch was last accepted
}

// Sent counts lines.
type Sent struct {
	Lines int
	Lost  int // rejected by the receiver, or too long to send
}

// Once sends what is new. If nothing is, it sends an empty batch, unless it has been in contact within a minute.
func (s *Shipper) Once(ctx context.Context) (Sent, error) {
	dir := filepath.Join(s.DataDir, "ship")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Sent{}, err
	}
	unlock, err := s.takeTurn(ctx, dir)
	if err != nil {
		return Sent{}, err
	}
	defer unlock()
	var forget func(state)
	if s.Again {
		forget = func(st state) { delete(st.Endpoints, s.To.id()) }
	}
	st, err := updateState(ctx, dir, forget)
	if err != nil {
		return Sent{}, err
	}
	s.Again = false
	host, _ := os.Hostname()
	p := pass{Shipper: s, stateDir: dir, logDir: audit.Dir(s.DataDir), progress: st.Endpoints[s.To.id()]}
	p.self = Batch{Machine: st.Machine, Host: plain.Cut(host, maxName/4), User: plain.Cut(audit.User(), maxName/4), Version: s.Version}
	err = p.run(ctx)
	return p.sent, err
}

// takeTurn waits for any other shipper to the same endpoint, so that the two do not send the same lines.
func (s *Shipper) takeTurn(ctx context.Context, dir string) (unlock func(), err error) {
	for tries := 1; ; tries++ {
		if unlock, err = flock.File(filepath.Join(dir, s.To.id()+".lock")); !errors.Is(err, flock.ErrHeld) {
			return unlock, err
		}
		if tries == 20 {
			s.Log.Warn("waiting for another `basisd log ship` that is sending to " + s.To.String())
		}
		if !sleep(ctx, pollInterval/10) {
			return nil, ctx.Err()
		}
	}
}

// Follow ships until the context ends. It retries after any failure, a refusal too, since the only other course is to lose records.
func (s *Shipper) Follow(ctx context.Context) {
	retry := backoff.ExponentialBackOff{InitialInterval: time.Second, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: time.Minute}
	shipped, failure := "", ""
	for wait := time.Duration(0); sleep(ctx, wait); {
		mark := audit.Mark([]string{audit.Dir(s.DataDir)})
		if wait = pollInterval; mark == shipped && failure == "" && !s.contactIsDue() {
			continue
		}
		_, err := s.Once(ctx)
		switch {
		case ctx.Err() != nil:
		case err == nil:
			if failure != "" {
				s.Log.Warn("shipping works again")
			}
			shipped, failure = mark, ""
			retry.Reset()
		default:
			wait = retry.NextBackOff()
			if r, ok := errors.AsType[*refusal](err); ok {
				wait = max(wait, r.retryAfter)
			}
			if err.Error() != failure { // a laptop may be offline for days
				s.Log.Warn(err.Error() + "; will keep trying")
			}
			failure = err.Error()
		}
	}
}

func (s *Shipper) contactIsDue() bool { return time.Since(s.contact) >= contactInterval }

func sleep(ctx context.Context, d time.Duration) (woke bool) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
