package acp

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/basisd/basisd/internal/text/lines"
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

// forward passes the client's messages to the SDK, until they end or the server does. It answers those
// that the SDK would drop, and keeps them in order: a cancel or a change of mode must not overtake a prompt.
func (s *server) forward(in io.Reader, toSDK, toClient io.Writer) {
	messages := make(chan []byte)
	go func() {
		defer close(messages)
		s.read(in, messages, toClient)
	}()
	for {
		select {
		case <-s.life.Done():
			return
		case line, more := <-messages:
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
			<-s.started
		}
	}
}

func (s *server) read(in io.Reader, messages chan<- []byte, toClient io.Writer) {
	for r := lines.NewReader(in, maxMessage); ; {
		line, err := r.Next()
		if errors.Is(err, lines.ErrTooLong) {
			const advice = "the message is over the limit of %d MiB: link to a large file, and do not embed it"
			refuse(toClient, new(lines.RequestID(r.Skip())), errorf(invalidRequest, advice, maxMessage>>20))
		} else if err != nil {
			return
		}
		if line = bytes.TrimPrefix(line, []byte("\uFEFF")); len(line) == 0 {
			continue
		}
		select {
		case messages <- line:
		case <-s.life.Done():
			return
		}
	}
}

func refuse(toClient io.Writer, id *json.RawMessage, why *sdk.RequestError) {
	_ = json.NewEncoder(toClient).Encode(envelope{JSONRPC: "2.0", ID: id, Error: why})
}
