package handover

import (
	"errors"
	"io"
)

// The hook sends a Request. The server says Working any number of times, and then Declined, or Answered and
// an Answer. The hook says Taken or Refused. Both ends are one binary, so none of this has a version.
const (
	Working  = '.'
	Declined = 'd'
	Answered = 'a'
	Taken    = 't' // the records are in the log
	Refused  = 'r' // they never will be: the hook judges the call itself
)

// Request is all that a hook process was given.
type Request struct {
	Agent   string
	Standby bool
	Stalled bool // as in Leftover
	Dir     string
	Env     []string
	Input   []byte

	PID int // the hook's. It is not sent: the kernel says
}

// Answer is all that the hook process is to do.
type Answer struct {
	Stdout  []byte
	Failure []byte // for stderr; the hook then exits with 2
	LogFile string
	Records []byte
}

func (r Request) encode() []byte {
	flag := map[bool][]byte{true: {1}}
	fields := [][]byte{[]byte(r.Agent), flag[r.Standby], flag[r.Stalled], []byte(r.Dir), r.Input}
	for _, pair := range r.Env {
		fields = append(fields, []byte(pair))
	}
	return encode(fields...)
}

// ReadRequest reads what a hook sends.
func ReadRequest(from io.Reader) (Request, error) {
	f, err := decode(from, 5)
	if err != nil {
		return Request{}, err
	}
	r := Request{Agent: string(f[0]), Standby: len(f[1]) > 0, Stalled: len(f[2]) > 0, Dir: string(f[3]), Input: f[4]}
	for _, pair := range f[5:] {
		r.Env = append(r.Env, string(pair))
	}
	return r, nil
}

// Encode returns what a server sends.
func (a Answer) Encode() []byte {
	return append([]byte{Answered}, encode(a.Stdout, a.Failure, []byte(a.LogFile), a.Records)...)
}

func readAnswer(from io.Reader) (Answer, error) {
	f, err := decode(from, 4)
	if err != nil {
		return Answer{}, err
	}
	return Answer{f[0], f[1], string(f[2]), f[3]}, nil
}

const maxMessage = 8 * maxInput

var errMalformed = errors.New("the message is malformed")

// encode puts its length before each field, and before the whole.
func encode(fields ...[]byte) []byte {
	message := make([]byte, 4)
	for _, f := range fields {
		message = append(appendLength(message, len(f)), f...)
	}
	appendLength(message[:0], len(message)-4)
	return message
}

func decode(from io.Reader, atLeast int) (fields [][]byte, _ error) {
	head := make([]byte, 4)
	if _, err := io.ReadFull(from, head); err != nil {
		return nil, err
	} else if lengthAt(head) > maxMessage {
		return nil, errMalformed
	}
	rest := make([]byte, lengthAt(head))
	if _, err := io.ReadFull(from, rest); err != nil {
		return nil, err
	}
	for len(rest) >= 4 && lengthAt(rest) <= int64(len(rest)-4) {
		end := 4 + lengthAt(rest)
		fields, rest = append(fields, rest[4:end:end]), rest[end:]
	}
	if len(rest) > 0 || len(fields) < atLeast {
		return nil, errMalformed
	}
	return fields, nil
}

func appendLength(b []byte, n int) []byte {
	return append(b, byte(n>>24), byte(n>>16), byte(n>>8), byte(n))
}

func lengthAt(b []byte) int64 {
	return int64(b[0])<<24 | int64(b[1])<<16 | int64(b[2])<<8 | int64(b[3])
}
