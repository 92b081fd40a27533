package api

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"

	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/server/trail"
	"github.com/basisd/basisd/internal/store/ship"
)

func listCalls(r *request, t *tenancy.Tenant) error {
	form := r.URL.Query()
	limit, badLimit := r.limit(100)
	q, err := tenancy.ParseQuery(form)
	if err = cmp.Or(badLimit, err); err != nil {
		return err
	}
	from := cmp.Or(trail.Origin(form.Get("from")), trail.Sessions)
	if from != trail.Sessions && from != trail.Machines {
		return badRequest("give sessions or machines", "from cannot be %.40q", from)
	}
	history, err := t.HistoryOf(r.ctx, from)
	if err != nil {
		return err
	}
	calls, next, err := history.Calls(r.ctx, q, form.Get("cursor"), limit)
	return r.reply(http.StatusOK, page("calls", calls, next), err)
}

func receiveLogs(r *request, t *tenancy.Tenant) error {
	body, err := r.body(ship.MaxBytes)
	if err != nil {
		return err
	}
	err = t.Receive(r.ctx, func() ([]ship.Batch, error) { return decodeLogs(r.Header, body) })
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); err != nil || kind == ship.JSON {
		return r.reply(http.StatusOK, object{}, err)
	}
	r.w.Header().Set("Content-Type", ship.Protobuf) // in which an empty message has no bytes
	return r.reply(http.StatusOK, nil, nil)
}

func decodeLogs(header http.Header, body []byte) ([]ship.Batch, error) {
	const hint = "send what `basisd log ship` sends; nothing of this batch was stored"
	switch encoding := header.Get("Content-Encoding"); encoding {
	case "", "identity":
	case "gzip":
		unpacked, err := gzip.NewReader(bytes.NewReader(body))
		if err == nil {
			body, err = io.ReadAll(io.LimitReader(unpacked, ship.MaxBytes+1))
		}
		if err != nil {
			return nil, badRequest(hint, "the body is not sound gzip: %v", err)
		} else if len(body) > ship.MaxBytes {
			message := fmt.Sprintf("the body unpacks to more than the limit of %d KiB", ship.MaxBytes>>10)
			return nil, &tenancy.Error{Code: tenancy.TooLarge, Message: message, Hint: "send less"}
		}
	default:
		return nil, badRequest("use gzip, or none", "the Content-Encoding cannot be %.40q", encoding)
	}
	batches, err := ship.Decode(header.Get("Content-Type"), body)
	if errors.Is(err, ship.ErrTooLarge) {
		return nil, &tenancy.Error{Code: tenancy.TooLarge, Message: err.Error(), Hint: "send less"}
	} else if err != nil {
		return nil, badRequest(hint, "%.400v", err)
	}
	return batches, nil
}
