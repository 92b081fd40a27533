package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Position is a place between two lines of a day's file, with a hash of all that comes before it. The zero value is the start.
//
// Each record names the last Position that its writer saw, which need not be the one just before it. So writers take no
// lock, and one that is stopped or killed holds up nobody. Later records cover whatever got in between, torn lines too.
type Position struct {
	Offset int64
	Hash   [sha256.Size]byte
}

// After returns the position that follows a line which starts at p. The line includes its newline.
func (p Position) After(line []byte) Position {
	h := sha256.New()
	h.Write(p.Hash[:])
	h.Write(line)
	h.Sum(p.Hash[:0])
	p.Offset += int64(len(line))
	return p
}

func (p Position) String() string { return string(p.appendTo(nil)) }

func (p Position) appendTo(text []byte) []byte {
	return hex.AppendEncode(append(strconv.AppendInt(text, p.Offset, 10), ':'), p.Hash[:])
}

// ParsePosition reads what String gives.
func ParsePosition(text string) (p Position, _ error) {
	number, digits, _ := strings.Cut(text, ":")
	offset, badOffset := strconv.ParseUint(number, 10, 62)
	hash, badHash := hex.DecodeString(digits)
	if badOffset != nil || badHash != nil || len(hash) != len(p.Hash) {
		return p, fmt.Errorf("%.100q is not an offset, a colon and a SHA-256 hash", text)
	}
	return Position{int64(offset), [sha256.Size]byte(hash)}, nil
}

// MarshalText is String.
func (p Position) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText is ParsePosition.
func (p *Position) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePosition(string(text))
	return err
}

// Head is a Position in a whole log. Whoever keeps one can tell if anything before it has changed.
type Head struct {
	Day string
	Position
}

func (h Head) String() string { return h.Day + ":" + h.Position.String() }

// ParseHead reads what String gives.
func ParseHead(text string) (Head, error) {
	day, rest, _ := strings.Cut(text, ":")
	p, err := ParsePosition(rest)
	if err != nil || !IsDay(day) {
		return Head{}, fmt.Errorf("%.120q is not a head: a date, an offset and a SHA-256 hash, with colons between them", text)
	}
	return Head{day, p}, nil
}

// A record ends with its link: ,"chain":"POSITION","sum":"SUM"}. The sum is of the record up to there, and so says which record changed.
const (
	sumKey    = `,"sum":"`
	sumLength = 16
	chainKey  = `,"chain":"`

	headLostField = `,"head_lost":true` // comes before the link
)

func sumOf(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:sumLength/2])
}

// linked turns a JSON object into a line. The first of a day also names the head of the day before.
func linked(object []byte, to Position, after Head) []byte {
	line := slices.Grow(object[:len(object)-1], 128)
	if after.Day != "" {
		line = append(line, `,"after":"`+after.String()+`"`...)
	}
	line = append(to.appendTo(append(line, chainKey...)), '"')
	return append(line, sumKey+sumOf(line)+"\"}\n"...)
}

// sumIsRight checks a line that linked made.
func sumIsRight(line []byte) bool {
	i := bytes.LastIndex(line, []byte(sumKey))
	return i >= 0 && string(line[i+len(sumKey):]) == sumOf(line[:i])+"\"}\n"
}

// saysHeadWasLost reads a line whose sum is right.
func saysHeadWasLost(line []byte, r *Record) bool {
	own := line[:max(0, bytes.LastIndex(line, []byte(chainKey)))]
	return bytes.HasSuffix(bytes.TrimSuffix(own, []byte(`,"after":"`+r.After+`"`)), []byte(headLostField))
}

const recordStart = `{"v":`

// isWhole reports whether text is a chained record that lacks only its newline.
func isWhole(text []byte) bool { return sumIsRight(append(text[:len(text):len(text)], '\n')) }

// mayBeTorn reports whether a line starts as failed writes leave one: with the starts of records, or with a crash's zeros.
func mayBeTorn(line []byte) bool {
	for len(line) > 0 && line[0] != 0 {
		n := 0
		for n < min(len(line), len(recordStart)) && line[n] == recordStart[n] {
			n++
		}
		if n == 0 || n == len(recordStart) {
			return n > 0
		}
		line = line[n:]
	}
	return true
}
