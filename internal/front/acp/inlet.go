package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	sdk "github.com/coder/acp-go-sdk"
)

// maxMessage is above the limit on a prompt, and below the size at which the SDK hangs up.
const maxMessage = 9 << 20

// envelope is a JSON-RPC message, as the SDK reads one.
type envelope struct {
	JSONRPC string            `json:"jsonrpc"`
	ID      *json.RawMessage  `json:"id"`
	Method  string            `json:"method,omitempty"`
	Params  json.RawMessage   `json:"params,omitempty"`
	Error   *sdk.RequestError `json:"error,omitempty"`
}

// admit passes the client's messages to the SDK, until they end or the server does. It answers those
// that the SDK would drop, and keeps them in order: a cancel or a change of mode must not overtake a prompt.
func (s *server) admit(in io.Reader, toSDK, toClient io.Writer) {
	lines := make(chan []byte)
	go func() {
		defer close(lines)
		s.read(in, lines, toClient)
	}()
	for {
		select {
		case <-s.life.Done():
			return
		case line, more := <-lines:
			if !more {
				return
			}
			s.pass(line, toSDK, toClient)
		}
	}
}

func (s *server) pass(line []byte, toSDK, toClient io.Writer) {
	var m envelope
	switch err := json.Unmarshal(line, &m); {
	case err != nil && !json.Valid(line):
		refuse(toClient, nil, errorf(parseError, "the line is not JSON: %v", err))
	case err != nil, m.ID == nil && m.Method == "":
		refuse(toClient, m.ID, errorf(invalidRequest, "the line is not a JSON-RPC message: send one object, with a method"))
	case m.ID == nil && m.Method == sdk.AgentMethodSessionCancel:
		s.cancel(m.Params)
	case m.ID == nil && m.Method != "$/cancel_request": // no other notification means anything to us
	default:
		_, _ = toSDK.Write(append(line, '\n'))
		if m.ID != nil && m.Method != "" {
			<-s.admitted
		}
	}
}

var leadingID = regexp.MustCompile(`^\s*\{[^{]*"id":\s*(-?\d+|"[^"\\]*")`)

func (s *server) read(in io.Reader, lines chan<- []byte, toClient io.Writer) {
	r := bufio.NewReaderSize(in, maxMessage)
	for {
		line, err := r.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			var id *json.RawMessage
			if m := leadingID.FindSubmatch(line[:256]); m != nil {
				id = new(json.RawMessage(m[1]))
			}
			refuse(toClient, id, errorf(invalidRequest, "the message is over the limit of %d MiB: link to a large file, and do not embed it", maxMessage>>20))
			for line = nil; errors.Is(err, bufio.ErrBufferFull); {
				_, err = r.ReadSlice('\n')
			}
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) > 0 {
			select {
			case lines <- bytes.Clone(line):
			case <-s.life.Done():
				return
			}
		}
		if err != nil {
			return
		}
	}
}

func refuse(toClient io.Writer, id *json.RawMessage, why *sdk.RequestError) {
	_ = json.NewEncoder(toClient).Encode(envelope{JSONRPC: "2.0", ID: id, Error: why})
}
