package modeltest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	anthropicID = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
	imageTypes  = []string{"image/jpeg", "image/png", "image/gif", "image/webp"}
)

// A block is a piece of Anthropic content, of any type.
type block struct {
	Type         string
	Text         string          `json:",omitzero"`
	Citations    json.RawMessage `json:",omitzero"`
	Source       source          `json:",omitzero"`
	Thinking     *string         `json:",omitzero"`
	Signature    string          `json:",omitzero"`
	Data         string          `json:",omitzero"`
	ID           string          `json:",omitzero"`
	Name         string          `json:",omitzero"`
	Input        json.RawMessage `json:",omitzero"`
	Caller       json.RawMessage `json:",omitzero"`
	ToolUseID    string          `json:"tool_use_id,omitzero"`
	IsError      bool            `json:"is_error,omitzero"`
	Content      blocks          `json:",omitzero"`
	CacheControl object          `json:"cache_control,omitzero"`
}

type source struct {
	Type, Data, URL string
	MediaType       string `json:"media_type"`
}

type blocks []block

func (bs *blocks) UnmarshalJSON(data []byte) error {
	if string(data) == `""` { // no content, which is not an empty block
		return nil
	}
	return decodeContent(data, (*[]block)(bs))
}

// check refuses a block that is malformed, or not of the given types.
func (bs blocks) check(path string, types ...string) *fault {
	for i, b := range bs {
		at := fmt.Sprintf("%s.%d", path, i)
		if !slices.Contains(types, b.Type) {
			return invalid("%s: '%s' blocks are not permitted here, only %q", at, b.Type, types)
		}
		if f := b.check(at); f != nil {
			return f
		}
	}
	return nil
}

func (b block) check(at string) *fault {
	switch b.Type {
	case "text":
		if b.Text == "" {
			return invalid("%s: text content blocks must be non-empty", at)
		}
		if strings.TrimSpace(b.Text) == "" {
			return invalid("%s: text content blocks must contain non-whitespace text", at)
		}
	case "image":
		if b.Source.Type != "url" && !isImage(b.Source.MediaType, b.Source.Data) {
			return invalid("%s.image.source: Input should be base64 data of one of %q", at, imageTypes)
		}
	case "thinking":
		if b.Thinking == nil || b.Signature != sign(Anthropic, *b.Thinking) {
			return invalid("%s: Invalid `signature` in `thinking` block", at)
		}
		if b.CacheControl != nil {
			return invalid("%s.thinking.cache_control: Extra inputs are not permitted", at)
		}
	case "tool_use":
		return b.checkCall(at)
	case "tool_result":
		if b.IsError && len(b.Content) == 0 {
			return invalid("%s.tool_result: content cannot be empty if `is_error` is true", at)
		}
		return b.Content.check(at+".tool_result.content", "text", "image")
	}
	return nil
}

func (b block) checkCall(at string) *fault {
	switch {
	case !anthropicID.MatchString(b.ID):
		return invalid("%s.tool_use.id: String should match pattern '%s'", at, anthropicID)
	case !anthropicName.MatchString(b.Name):
		return invalid("%s.tool_use.name: String should match pattern '%s'", at, anthropicName)
	case !bytes.HasPrefix(b.Input, []byte("{")):
		return invalid("%s.tool_use.input: Input should be a valid dictionary", at)
	}
	return nil
}

func isImage(mediaType, data string) bool {
	_, err := base64.StdEncoding.DecodeString(data)
	return err == nil && data != "" && slices.Contains(imageTypes, mediaType)
}

func (bs blocks) segments(role string) []segment {
	var all []segment
	for _, b := range bs {
		marked, inner := b.CacheControl != nil, b.Content
		b.CacheControl, b.Content = nil, nil
		all = append(all, segment{data: append([]byte(role), encode(b)...)})
		all = append(all, inner.segments("")...)
		if marked {
			all[len(all)-1].breakpoint = true
		}
	}
	return all
}

func (bs blocks) message(role string) Message {
	m := Message{Role: role}
	var texts []string
	for _, b := range bs {
		switch b.Type {
		case "text":
			texts = append(texts, b.Text)
		case "image":
			m.Images++
		case "tool_use":
			m.Calls = append(m.Calls, Call{b.ID, b.Name, string(b.Input)})
		}
	}
	m.Text = strings.Join(texts, "\n")
	return m
}
