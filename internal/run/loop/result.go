package loop

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/basisd/basisd/tool"
)

const (
	maxResult  = 64 << 10 // how much of a result a model gets at once: a page of read_file's fits
	noticeRoom = 256
)

// ReadResultName is the tool with which a model gets the rest of a long result.
const ReadResultName = "read_result"

// headAndTail leaves out the middle of a text that is over the limit. rest, given where the gap starts, says how to get it.
func headAndTail(text string, limit int, rest func(offset int) string) string {
	if len(text) <= limit {
		return text
	}
	half := max(limit-noticeRoom, 0) / 2
	from, to := runeStart(text, half), runeStart(text, len(text)-half)
	return fmt.Sprintf("%s\n[%d bytes are left out here%s]\n%s", text[:from], to-from, rest(from), text[to:])
}

// runeStart moves an offset back, out of the middle of a character.
func runeStart(text string, at int) int {
	for back := 0; back < utf8.UTFMax && 0 < at && at < len(text) && !utf8.RuneStart(text[at]); back++ {
		at--
	}
	return at
}

type readResultInput struct {
	ID     string `json:"id" jsonschema:"The id that the notice gave."`
	Offset uint32 `json:"offset,omitempty" jsonschema:"The byte to start at."`
}

func readResult(ctx context.Context, _ tool.Call, in readResultInput) (string, error) {
	w, err := workerOf(ctx)
	if err != nil {
		return "", err
	}
	text, ok := w.history.output(in.ID)
	switch {
	case !ok:
		return "", fmt.Errorf("there is no result %.80q, or it has been summarised", in.ID)
	case int(in.Offset) > len(text):
		return "", fmt.Errorf("the result has only %d bytes", len(text))
	}
	from := runeStart(text, int(in.Offset))
	to := runeStart(text, min(from+maxResult-noticeRoom, len(text)))
	if to == len(text) {
		return text[from:], nil
	}
	return fmt.Sprintf("%s\n[%d more bytes: go on with offset %d]", text[from:to], len(text)-to, to), nil
}
