package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/text/rawjson"
)

const smallBody = 64 << 10

func badRequest(hint, format string, args ...any) error {
	return &tenancy.Error{Code: tenancy.BadRequest, Message: fmt.Sprintf(format, args...), Hint: hint}
}

func (r *request) body(limit int64) ([]byte, error) {
	if r.caller.IsVisitor() {
		limit = min(limit, visitorBody)
	}
	message := fmt.Sprintf("the body is over the limit of %d KiB", limit>>10)
	tooLarge := &tenancy.Error{Code: tenancy.TooLarge, Message: message, Hint: "send less"}
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
	switch _, capped := errors.AsType[*http.MaxBytesError](err); {
	case capped, int64(len(data)) > limit:
		return nil, tooLarge
	case err != nil:
		return nil, badRequest("send it again", "the body did not arrive whole")
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
}

// peek returns the start of the body, and leaves it to be read again. That reader also gets any error.
func (r *request) peek(limit int64) []byte {
	start, _ := io.ReadAll(io.LimitReader(r.Body, limit))
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), r.Body))
	return start
}

// decode reads a JSON object that has no key but those of into. No body counts as an empty object.
func (r *request) decode(limit int64, into any) error {
	const hint = "/v1/openapi.yaml describes the body"
	data, err := r.body(limit)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return err
	}
	if data, _, err = rawjson.Parse(data); err != nil {
		return badRequest(hint, "the body is not sound JSON: %.300v", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(into)
	switch wrong, mistyped := errors.AsType[*json.UnmarshalTypeError](err); {
	case data[0] != '{':
		return badRequest(hint, "the body must be a JSON object")
	case mistyped:
		return badRequest(hint, "%q cannot be this %.40s", wrong.Field[strings.LastIndex(wrong.Field, ".")+1:], wrong.Value)
	case err != nil:
		return badRequest(hint, "the body has an %.100s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// number reads a parameter, which has the value usual if it is not given.
func number(name, text string, usual, least, most int64) (int64, error) {
	if text == "" {
		return usual, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < least || n > most {
		return 0, badRequest(fmt.Sprintf("give a whole number from %d to %d", least, most), "%s cannot be %.40q", name, text)
	}
	return n, nil
}

func (r *request) limit(usual int64) (int, error) {
	n, err := number("limit", r.URL.Query().Get("limit"), usual, 1, 1000)
	return int(n), err
}
