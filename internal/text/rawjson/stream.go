package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Text is a string that may be long, so that a [Stream] does not copy it.
type Text string

// Stream is a value's JSON, as [Marshal] gives it, without being held whole. It is an outline with a gap for
// each [Text], []byte and json.RawMessage. Those are encoded a piece at a time, and must not change until then.
type Stream struct {
	outline []byte
	gaps    []gap
}

// gap is a place in an outline, where a 0 stands for the value.
type gap struct {
	at    int
	value iter.Seq[[]byte]
}

// NewStream finds whatever is wrong with v, so that no stream breaks off halfway.
func NewStream(v any) (Stream, error) {
	o := outliners.Get().(*outliner)
	defer outliners.Put(o)
	outline, err := jsonv2.Marshal(v, o.options)
	s := Stream{outline, o.gaps}
	o.gaps = nil
	return s, err
}

// outliner is kept for another use, since its options remember each type that they have met.
type outliner struct {
	options jsonv2.Options
	gaps    []gap
}

var outliners = sync.Pool{New: func() any {
	o := &outliner{}
	o.options = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false), jsonv2.WithMarshalers(jsonv2.JoinMarshalers(
		jsonv2.MarshalToFunc(func(e *jsontext.Encoder, text Text) error { return o.leaveGap(e, textPieces(text)) }),
		jsonv2.MarshalToFunc(func(e *jsontext.Encoder, data []byte) error {
			if data == nil {
				return e.WriteToken(jsontext.Null)
			}
			return o.leaveGap(e, base64Pieces(data))
		}),
		jsonv2.MarshalToFunc(func(e *jsontext.Encoder, raw json.RawMessage) error {
			if raw == nil {
				return e.WriteToken(jsontext.Null)
			} else if !jsontext.Value(raw).IsValid(Lenient) {
				return errors.New("it is not valid JSON")
			}
			return o.leaveGap(e, compactPieces(raw))
		}),
	)))
	return o
}}

func (o *outliner) leaveGap(e *jsontext.Encoder, value iter.Seq[[]byte]) error {
	err := e.WriteToken(jsontext.Int(0))
	o.gaps = append(o.gaps, gap{int(e.OutputOffset()) - 1, value})
	return err
}

// pieces yields the JSON. No piece ends inside a character, and each is valid until the next.
func (s Stream) pieces(yield func([]byte) bool) {
	from := 0
	for _, g := range s.gaps {
		if !yield(s.outline[from:g.at]) {
			return
		}
		for piece := range g.value {
			if !yield(piece) {
				return
			}
		}
		from = g.at + 1
	}
	yield(s.outline[from:])
}

// Bytes returns the JSON whole. It measures it first, since a buffer that grows leaves several times its size behind.
func (s Stream) Bytes() json.RawMessage {
	size := 0
	for piece := range s.pieces {
		size += len(piece)
	}
	whole := make([]byte, 0, size)
	for piece := range s.pieces {
		whole = append(whole, piece...)
	}
	return whole
}

var breaks = strings.NewReplacer("\u2028", `\u2028`, "\u2029", `\u2029`)

// WriteLine writes the JSON and a newline, in one write if that is short. With escapeBreaks it escapes
// U+2028 and U+2029 in raw JSON too, since some clients end a line there.
func (s Stream) WriteLine(w io.Writer, escapeBreaks bool) error {
	var unsent bytes.Buffer
	for piece := range s.pieces {
		if escapeBreaks && bytes.Contains(piece, []byte("\u2028")[:2]) { // with which both start
			_, _ = breaks.WriteString(&unsent, string(piece))
		} else {
			unsent.Write(piece)
		}
		if unsent.Len() < pieceSize {
			continue
		}
		if _, err := unsent.WriteTo(w); err != nil {
			return err
		}
	}
	unsent.WriteByte('\n')
	_, err := unsent.WriteTo(w)
	return err
}
