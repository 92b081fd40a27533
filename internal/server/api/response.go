package api

import (
	"fmt"
	"iter"
	"net/http"
	"time"

	"github.com/basisd/basisd/internal/front/deadline"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// writeTimeout is how long a client may leave a piece of an answer unread.
var writeTimeout = 30 * time.Second

// The codes that only HTTP has a use for.
const (
	wrongMethod tenancy.Code = "wrong_method"
	internal    tenancy.Code = "internal"
)

var statuses = map[tenancy.Code]int{
	tenancy.BadRequest:   http.StatusBadRequest,
	tenancy.Unauthorized: http.StatusUnauthorized,
	tenancy.Forbidden:    http.StatusForbidden,
	tenancy.NotFound:     http.StatusNotFound,
	wrongMethod:          http.StatusMethodNotAllowed,
	tenancy.Conflict:     http.StatusConflict,
	tenancy.TooLarge:     http.StatusRequestEntityTooLarge,
	tenancy.Refused:      http.StatusUnprocessableEntity,
	tenancy.OverLimit:    http.StatusTooManyRequests,
	internal:             http.StatusInternalServerError,
	tenancy.NoModel:      http.StatusServiceUnavailable,
	tenancy.Unavailable:  http.StatusServiceUnavailable,
}

type object = map[string]any

// response knows whether it is too late for a refusal.
type response struct {
	deadline.Writer
	begun bool
	share *share // counts each large write while it lasts; nil if the answer is counted whole
}

func newResponse(w http.ResponseWriter) *response {
	return &response{Writer: deadline.Writer{ResponseWriter: w, Timeout: writeTimeout}}
}

func (w *response) WriteHeader(status int) {
	w.begun = true
	w.Writer.WriteHeader(status)
}

func (w *response) Write(b []byte) (int, error) {
	if size := int64(len(b)); size > uncounted {
		if err := w.share.add(size*writeCopies, 0); err != nil {
			return 0, err
		}
		defer w.share.drop(size * writeCopies)
	}
	w.begun = true
	return w.Writer.Write(b)
}

func send(w http.ResponseWriter, status int, body any) error {
	stream, err := rawjson.NewStream(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	return stream.WriteLine(w, false)
}

func refuse(w http.ResponseWriter, e *tenancy.Error) {
	if p, ok := w.(pageWriter); ok {
		p.refuse(statuses[e.Code], e)
		return
	}
	if e.Code == tenancy.Unauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = send(w, statuses[e.Code], object{"error": e})
}

// reply sends a body, unless there is an error to return in its place.
func (r *request) reply(status int, body any, err error) error {
	switch {
	case err != nil:
		return err
	case body == nil:
		r.w.WriteHeader(status)
		return nil
	}
	return send(r.w, status, body)
}

// keep counts the whole of an answer, in place of its writes.
func (r *request) keep(size int) error {
	r.w.share = nil
	return r.share.keep(size)
}

// page is a list, and the cursor of the page after it.
func page[T any](key string, items []T, next string) object {
	body := object{key: append([]T{}, items...)}
	if next != "" {
		body["next"] = next
	}
	return body
}

// sendList sends head with one more key, whose list is never held whole.
func sendList[T any](r *request, head object, key string, items iter.Seq2[T, error]) error {
	r.w.Header().Set("Content-Type", "application/json")
	opening := rawjson.Must(head)
	before := fmt.Sprintf("%s,%q:[", opening[:len(opening)-1], key)
	after := before + "]}\n"
	for item, err := range items {
		if err == nil {
			_, err = fmt.Fprintf(r.w, "%s\n%s", before, rawjson.Must(item))
		}
		if err != nil {
			return err
		}
		before, after = ",", "\n]}\n"
	}
	_, err := fmt.Fprint(r.w, after)
	return err
}
