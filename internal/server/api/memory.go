package api

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/tool"
)

// tenantBytes is the memory that a tenant's open requests may hold, or those of one address's visitors.
var tenantBytes int64 = 256 << 20

const (
	uncounted   = 64 << 10 // the number of requests bounds those no larger
	largestBody = 2 * tool.MaxInput
	bodyCopies  = 4 // it is parsed, judged, and stored with its question
	writeCopies = 2 // the bytes, and what they were made from
)

// ledger has the bytes that each holder's requests hold.
type ledger struct {
	mu   sync.Mutex
	held map[holder]int64
}

// share is one request's part of its holder's bytes. A nil one has no limit.
type share struct {
	*ledger
	holder holder
	bytes  int64
}

type shareKey struct{}

func errMemory() *tenancy.Error {
	message := fmt.Sprintf("your open requests and unread answers hold their limit of %d MiB", tenantBytes>>20)
	return &tenancy.Error{Code: tenancy.OverLimit, Message: message, Hint: "read the answers, or answer or cancel the calls that wait"}
}

// add counts n bytes, if there is room for need. An answer needs none but may pass the limit: it has been made
// already, and a person must be able to list the very calls that fill the budget.
func (s *share) add(n, need int64) error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[s.holder]+need > tenantBytes {
		return errMemory()
	}
	s.held[s.holder], s.bytes = s.held[s.holder]+n, s.bytes+n
	return nil
}

// drop gives back up to n bytes.
func (s *share) drop(n int64) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	n = min(n, s.bytes)
	if s.held[s.holder], s.bytes = s.held[s.holder]-n, s.bytes-n; s.held[s.holder] == 0 {
		delete(s.held, s.holder)
	}
}

// keep counts an answer until its request ends.
func (s *share) keep(size int) error {
	if size <= uncounted {
		return nil
	}
	return s.add(int64(size), 0)
}

// reserve counts the body before it is read. It also refuses any call while the limit is passed, since its result would be dropped.
func (l *limits) reserve(r *request, route route, h holder) (err error) {
	size := min(r.ContentLength, largestBody)
	if size < 0 && len(r.peek(uncounted+1)) > uncounted { // one of unknown length counts as the largest
		size = largestBody
	}
	r.share = &share{ledger: &l.bytes, holder: h}
	if size > uncounted {
		if err = r.share.add(size*bodyCopies, size*bodyCopies); err != nil {
			_, _ = io.CopyN(io.Discard, r.Body, largestBody) // a client that is still sending would not see the refusal
		}
	} else if route.tools {
		err = r.share.add(0, 0)
	}
	if !route.tools { // a result is counted whole
		r.w.share = r.share
	}
	return err
}

// keepBytes counts an answer until the request of ctx ends.
func keepBytes(ctx context.Context, size int) error {
	s, _ := ctx.Value(shareKey{}).(*share)
	return s.keep(size)
}

// keepResult counts a result until the request of ctx ends, or puts a notice in its place.
func keepResult(ctx context.Context, result tool.Result) tool.Result {
	size := len(result.Structured) + len(result.Meta)
	for _, c := range result.Content {
		size += len(c.Text) + len(c.Data)
	}
	if err := keepBytes(ctx, size); err != nil {
		const format = "the call ran, with the outcome %q, but its result of %d KiB was dropped, because %v"
		return tool.Errorf(format, host.OutcomeOf(result, nil), size>>10, err)
	}
	return result
}
