package eventstore

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// pageBytes ends a page early, since one event can hold megabytes.
const pageBytes = 8 << 20

const eventColumns = `seq, body, native_provider, native_model, native, text_bytes, output_bytes`

// Events returns up to limit events that come after a Seq, in order, or fails with [agent.ErrNotFound].
func (s *Store) Events(ctx context.Context, id string, after int64, limit int) ([]agent.Event, error) {
	const query = `SELECT ` + eventColumns + ` FROM events WHERE conversation = $1 AND seq > $2 ORDER BY seq LIMIT $3`
	rows, err := s.db.Query(ctx, query, id, after, max(limit, 0))
	if err != nil {
		return nil, err
	}
	var events []agent.Event
	for size := 0; size < pageBytes && err == nil && rows.Next(); {
		var e agent.Event
		e, err = scanEvent(rows)
		events, size = append(events, e), size+len(e.Text)+len(e.Output)+len(e.Input)+len(e.Images)*pageBytes/8
	}
	if err := cmp.Or(err, rows.Err(), rows.Close()); err != nil {
		return nil, err
	}
	if len(events) == 0 {
		_, err = s.stored(ctx, id)
	}
	return events, err
}

// eventRow is an event as JSON, and beside that what JSON leaves out or would alter.
type eventRow struct {
	seq                         int64
	body                        string
	nativeProvider, nativeModel sql.NullString
	native, text, output        []byte
}

func encodeEvent(e agent.Event) (eventRow, error) {
	body, err := rawjson.Marshal(e)
	if err != nil {
		return eventRow{}, fmt.Errorf("event %d cannot be stored: %w", e.Seq, err)
	}
	r := eventRow{seq: e.Seq, body: string(body), text: unlessUTF8(e.Text), output: unlessUTF8(e.Output)}
	if e.Native != nil {
		r.nativeProvider = sql.NullString{String: e.Native.Provider, Valid: true}
		r.nativeModel = sql.NullString{String: e.Native.Model, Valid: true}
		r.native = e.Native.Data
	}
	return r, nil
}

func unlessUTF8(s string) []byte {
	if utf8.ValidString(s) {
		return nil
	}
	return []byte(s)
}

func (r eventRow) insert(ctx context.Context, tx *sql.Tx, conversation string) error {
	const insert = `INSERT INTO events (conversation, ` + eventColumns + `) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`
	_, err := tx.ExecContext(ctx, insert, conversation, r.seq, r.body, r.nativeProvider, r.nativeModel, r.native, r.text, r.output)
	return err
}

func scanEvent(row database.Row) (e agent.Event, err error) {
	var r eventRow
	if err := row.Scan(&r.seq, &r.body, &r.nativeProvider, &r.nativeModel, &r.native, &r.text, &r.output); err != nil {
		return e, err
	}
	if err := json.Unmarshal([]byte(r.body), &e); err != nil {
		return e, fmt.Errorf("stored event %d cannot be read: %w", r.seq, err)
	}
	if r.nativeProvider.Valid {
		e.Native = &model.Native{Provider: r.nativeProvider.String, Model: r.nativeModel.String, Data: r.native}
	}
	if r.text != nil {
		e.Text = string(r.text)
	}
	if r.output != nil {
		e.Output = string(r.output)
	}
	return e, nil
}
