package rawjson

import (
	"bytes"
	"encoding/base64"
	"iter"
	"slices"
	"unicode/utf8"
)

// pieceSize is about how much of a value is encoded at a time.
const pieceSize = 32 << 10

var quote = []byte(`"`)

// split cuts text into pieces, between its characters.
func split[T ~string | ~[]byte](text T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for start, end := 0, 0; start < len(text); start = end {
			end = min(start+pieceSize, len(text))
			for limit := min(end+utf8.UTFMax-1, len(text)); end < limit && !utf8.RuneStart(text[end]); {
				end++
			}
			if !yield(text[start:end]) {
				return
			}
		}
	}
}

// quoted yields a JSON string. encode gives the inside of it for one part.
func quoted[T any](parts iter.Seq[T], encode func(T) []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !yield(quote) {
			return
		}
		for part := range parts {
			if !yield(encode(part)) {
				return
			}
		}
		yield(quote)
	}
}

func textPieces(text Text) iter.Seq[[]byte] {
	var line bytes.Buffer
	return quoted(split(text), func(part Text) []byte {
		line.Reset()
		_ = Write(&line, part) // a string always encodes
		return line.Bytes()[len(`"`) : line.Len()-len("\"\n")]
	})
}

func base64Pieces(data []byte) iter.Seq[[]byte] {
	var piece []byte
	return quoted(slices.Chunk(data, pieceSize/4*3), func(part []byte) []byte { // whole groups of three, so that only the last is padded
		piece = base64.StdEncoding.AppendEncode(piece[:0], part)
		return piece
	})
}

// compactPieces yields valid JSON without its spacing. The libraries can do that only to a copy of the whole.
func compactPieces(raw []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var piece []byte
		var c compactor
		for part := range split(raw) {
			if piece = c.append(slices.Grow(piece[:0], len(part)), part); !yield(piece) {
				return
			}
		}
	}
}

// compactor drops the spacing from valid JSON, which it may be given in parts.
type compactor struct{ inString, escaped bool }

func (c *compactor) append(out, part []byte) []byte {
	inString, escaped := c.inString, c.escaped
	for _, b := range part {
		if inString || b > ' ' {
			out = append(out, b)
		}
		if b == '"' && !escaped {
			inString = !inString
		}
		escaped = b == '\\' && !escaped
	}
	c.inString, c.escaped = inString, escaped
	return out
}
