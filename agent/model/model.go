// Package model is the contract between a run and a model provider.
// Its subpackages meet it for Anthropic's API, and for OpenAI's and those like it.
package model

import (
	"context"
	"encoding/json"
	"time"

	"github.com/basisd/basisd/tool"
)

// Provider is a service that has models. It must be safe for concurrent use.
type Provider interface {
	// Name is the provider as a config file names it, such as "anthropic".
	Name() string

	// Models lists the models that can hold a conversation.
	Models(ctx context.Context) ([]Info, error)

	// Complete asks for one reply, and passes its text to onText as it arrives.
	// It makes one attempt: the run does the retrying. A failure is an [*Error], or the context's.
	Complete(ctx context.Context, r Request, onText func(string)) (Reply, error)
}

// Info describes a model. A zero number is one that is not known.
type Info struct {
	ID            string
	Provider      string
	ContextWindow int // in tokens
	MaxOutput     int // likewise
	Created       time.Time
}

// Request is one round's question. A provider must not change it.
type Request struct {
	Model    Info
	Effort   string // as in [Config]
	System   string
	Tools    []tool.Spec // in a stable order
	Messages []Message   // the first is the user's, and each call is followed by its result
	CacheKey string      // the same for requests that share a prefix; empty for one that is not worth caching
}

// Role says whose a message is.
type Role string

// The roles. Two of the user's messages may follow each other.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Message is one entry of a conversation.
type Message struct {
	Role Role
	Text string

	// The assistant's.
	Calls  []Call
	Native *Native

	// A tool's. Its Text is the output.
	CallID  string
	IsError bool
	Images  []tool.Content
}

// Size counts the bytes of its text and its calls.
func (m Message) Size() int {
	size := len(m.Text)
	for _, c := range m.Calls {
		size += len(c.Name) + len(c.Arguments)
	}
	return size
}

// Call is a model's request for a tool, as it made it: the name may be
// unknown or illegal, and the arguments need not be JSON.
type Call struct {
	ID        string
	Name      string
	Arguments string
}

// Native is what a reply holds beyond its text and calls, such as signed
// reasoning. It is stored, and goes back unchanged to the provider that gave it.
type Native struct {
	Provider string          `json:"provider"`
	Model    string          `json:"model"`
	Data     json.RawMessage `json:"data"`
}

// Reply is a model's whole answer.
type Reply struct {
	Message
	Stop  Stop
	Usage Usage

	Refusal string // why it was Refused, if the provider says so apart from the text
}

// Stop says why a reply ended.
type Stop int

// The reasons.
const (
	Done    Stop = iota // with an answer, or with calls
	Length              // at the limit on output, perhaps inside its last call
	Refused             // by the model, or by a filter
)

// Usage counts tokens. No token is in two fields.
type Usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_tokens"`
	CacheWrite int `json:"cache_write_tokens"`
}

// Guess estimates the usage of a request whose reply had so many bytes, for when the provider does not say.
func Guess(r Request, replied int) Usage {
	asked := len(r.System)
	for _, m := range r.Messages {
		asked += m.Size()
	}
	return Usage{Input: (asked + 3) / 4, Output: (replied + 3) / 4}
}

// Total is all the tokens.
func (u Usage) Total() int { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// Plus returns the sum.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite}
}

// Error is a request that failed. It never holds a key.
type Error struct {
	Kind       Kind
	Status     int           // HTTP's, if there was one
	Message    string        // whole, for a person: who failed, why, and what to do
	RetryAfter time.Duration // the wait that the provider asked for, if any
}

func (e *Error) Error() string { return e.Message }

// Kind says what can be done about an Error.
type Kind int

// The kinds.
const (
	Permanent Kind = iota // the same request would fail again
	Transient             // a rate limit, a server's fault, or a stream that dropped or stalled
	Overflow              // the request does not fit the context window
)
