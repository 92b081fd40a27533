package tenancy

import (
	"context"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/text/ident"
)

const (
	gone       = "gone:" // starts the topic of a session that has been deleted
	relayPause = 10 * time.Millisecond
	relayBatch = 200 // topics, which must fit one notification
)

// relay carries rings between nodes. One may be lost: the tables are the truth, and every listener also polls.
func (s *Service) relay() {
	outbox, signature := make(chan string, 4*relayBatch), ident.New()+" "
	s.bell.outbox = outbox
	s.background.Go(func() {
		s.db.Listen(s.life, func(message string) {
			if strings.HasPrefix(message, signature) { // our own, which has rung here already
				return
			}
			for topic := range strings.FieldsSeq(message) {
				if session, ok := strings.CutPrefix(topic, gone); ok {
					go s.closeDesk(session)
				}
				s.bell.ringHere(topic)
			}
		})
	})
	s.background.Go(func() {
		for s.life.Err() == nil || len(outbox) > 0 {
			var topics []string
			select {
			case topic := <-outbox:
				topics = append(topics, topic)
			case <-s.life.Done():
				continue
			}
			for len(topics) < relayBatch && len(outbox) > 0 {
				topics = append(topics, <-outbox)
			}
			ctx, cancel := context.WithTimeout(context.Background(), pollInterval)
			_ = s.db.Notify(ctx, signature+strings.Join(topics, " "))
			cancel()
			time.Sleep(relayPause) // NOTIFY takes a lock on the whole database, so send few
		}
	})
}
