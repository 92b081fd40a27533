// Package modeltest is a strict loopback mock of the Anthropic Messages API and
// OpenAI's Chat Completions and Responses APIs. A script says what the model answers,
// and the mock refuses what the real services refuse. Its OpenAI sides also stand
// for the compatible services, so they refuse what Gemini and OpenRouter do too.
package modeltest

import "sync/atomic"

// The values of Request.API.
const (
	Anthropic = "anthropic"
	OpenAI    = "openai" // Chat Completions
	Responses = "responses"
)

// A Script answers each request that was not refused. It is called concurrently.
type Script func(Request) Reply

// Replies is the script that gives its replies in order. Running out is a refusal.
func Replies(replies ...Reply) Script {
	var asked atomic.Int64
	return func(Request) Reply {
		n := int(asked.Add(1))
		if n > len(replies) {
			return Reply{exhausted: true}
		}
		return replies[n-1]
	}
}

// A Request is what a client asked, in the same form for every API.
type Request struct {
	API, Model, System, Effort string
	Tools                      []string
	Messages                   []Message
	Body                       []byte
}

// Last returns the newest message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// A Message is one entry of a conversation. Each tool result is a message of its own.
type Message struct {
	Role    string // user, assistant or tool
	Text    string // its text blocks, joined by newlines
	Calls   []Call
	CallID  string // the call that a tool message answers
	IsError bool   // only Anthropic's API can say so
	Images  int
}

// A Call is the model's use of a tool.
type Call struct {
	ID        string `json:"id,omitempty"` // made up if empty
	Name      string `json:"name"`
	Arguments string `json:"arguments,omitempty"` // sent as written, even if malformed
}

// A Reply is what the model answers, or how the service fails.
type Reply struct {
	Text      string `json:"text,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	Reasoning string `json:"reasoning,omitempty"` // signed, and must come back with the calls

	// Counts of zero are estimated from sizes. Only an estimated input is
	// reported as cached, so a count given here arrives as it is.
	InputTokens  int `json:"input_tokens,omitempty"`
	OutputTokens int `json:"output_tokens,omitempty"`

	Cut     bool `json:"cut,omitempty"`     // it stops at the output limit
	Refusal bool `json:"refusal,omitempty"` // the model declines

	Status     int    `json:"status,omitempty"` // an HTTP error in place of an answer
	Error      string `json:"error,omitempty"`  // the message for Status or StreamError
	RetryAfter string `json:"retry_after,omitempty"`
	Overflow   bool   `json:"overflow,omitempty"` // the prompt exceeds the context window

	Drop        bool `json:"drop,omitempty"`         // the stream ends halfway
	StreamError bool `json:"stream_error,omitempty"` // half is sent, then an error event
	Stall       bool `json:"stall,omitempty"`        // half is sent, then nothing until the client leaves

	Wait <-chan struct{} `json:"-"` // nothing is sent until this yields

	exhausted bool
}
