package tool

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"

	"github.com/basisd/basisd/internal/rawjson"
)

// Content is one part of a result. Its JSON is an MCP content block.
type Content struct {
	Type     ContentType
	Text     string // all that can be read in it
	Data     []byte
	MIMEType string

	raw json.RawMessage // the block that it was decoded from, which is passed on unchanged
}

// ContentType is the type of an MCP content block. Any other than these two comes from decoding one.
type ContentType string

const (
	// TextContent has Text.
	TextContent ContentType = "text"
	// ImageContent has Data and MIMEType.
	ImageContent ContentType = "image"
)

type block struct {
	Type     ContentType `json:"type"`
	Text     *string     `json:"text,omitempty"`
	Data     []byte      `json:"data,omitempty"`
	MIMEType string      `json:"mimeType,omitempty"`
}

// MarshalJSON encodes the content as a block. One that was decoded comes out exactly as it came in.
func (c Content) MarshalJSON() ([]byte, error) {
	switch {
	case c.raw != nil:
		return c.raw, nil
	case c.Type == ImageContent:
		return rawjson.Marshal(block{Type: c.Type, Data: c.Data, MIMEType: c.MIMEType})
	}
	return rawjson.Marshal(block{Type: TextContent, Text: &c.Text})
}

// UnmarshalJSON decodes a block of any type.
func (c *Content) UnmarshalJSON(data []byte) error {
	// Exact keys, once each: otherwise a hook and a client could read different texts in it.
	raw, value, err := rawjson.Parse(data)
	if err != nil {
		return err
	}
	members, _ := value.(map[string]any)
	resource, _ := members["resource"].(map[string]any)
	kind := stringAt(members, "type")
	if kind == "" {
		return errors.New(`a content block needs a "type"`)
	}
	*c = Content{Type: ContentType(kind), MIMEType: cmp.Or(stringAt(members, "mimeType"), stringAt(resource, "mimeType")), raw: raw}
	switch {
	case c.Type == TextContent:
		c.Text = stringAt(members, "text")
	case kind == "image" || kind == "audio":
		c.Data, err = base64.StdEncoding.DecodeString(stringAt(members, "data"))
	case resource["text"] != nil:
		c.Text = stringAt(resource, "uri") + "\n" + stringAt(resource, "text")
	case resource["blob"] != nil:
		c.Data, err = base64.StdEncoding.DecodeString(stringAt(resource, "blob"))
	default:
		c.Text = string(raw)
	}
	return err
}

func stringAt(members map[string]any, key string) string {
	s, _ := members[key].(string)
	return s
}
