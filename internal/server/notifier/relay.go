package notifier

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/text/ident"
)

const (
	relayPause = 10 * time.Millisecond
	relayBatch = 200 // topics, which must fit one of PostgreSQL's notifications
)

// Relay carries notices between nodes until ctx ends, and passes each topic from another node to heard. Call it before any Notify.
func (n *Notifier) Relay(ctx context.Context, db *database.DB, heard func(topic string)) (wait func()) {
	n.outbox = make(chan string, 4*relayBatch)
	signature := ident.New() + " "
	var running sync.WaitGroup
	running.Go(func() {
		db.Listen(ctx, func(message string) {
			if strings.HasPrefix(message, signature) { // our own
				return
			}
			for topic := range strings.FieldsSeq(message) {
				heard(topic)
				n.notifyHere(topic)
			}
		})
	})
	running.Go(func() {
		for ctx.Err() == nil || len(n.outbox) > 0 {
			var topics []string
			select {
			case topic := <-n.outbox:
				topics = append(topics, topic)
			case <-ctx.Done():
				continue
			}
			for len(topics) < relayBatch && len(n.outbox) > 0 {
				topics = append(topics, <-n.outbox)
			}
			sending, cancel := context.WithTimeout(context.Background(), pollInterval)
			_ = db.Notify(sending, signature+strings.Join(topics, " "))
			cancel()
			time.Sleep(relayPause) // NOTIFY takes a lock on the whole database, so send few
		}
	})
	return running.Wait
}
