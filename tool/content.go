package tool

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// Content is one part of a result. Its JSON is an MCP content block.
type Content struct {
	Type     ContentType
	Text     string // all that can be read in it
	Data     []byte
	MIMEType string

	decoded *decoded
}

// decoded is the block that a Content came from, and what was read in it.
type decoded struct {
	raw json.RawMessage
	as  Content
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
	Type     ContentType   `json:"type"`
	Text     *rawjson.Text `json:"text,omitempty"`
	Data     []byte        `json:"data,omitempty"`
	MIMEType string        `json:"mimeType,omitempty"`
}

// MarshalJSON encodes the content as a block. One that was decoded, and not changed since, comes out as it came in.
func (c Content) MarshalJSON() ([]byte, error) { return rawjson.Marshal(c.block()) }

func (c Content) block() any {
	switch {
	case c.unchanged():
		return c.decoded.raw
	case c.Type == ImageContent || c.Type == "audio":
		return block{Type: c.Type, Data: c.Data, MIMEType: c.MIMEType}
	}
	return block{Type: TextContent, Text: new(rawjson.Text(c.Text))}
}

func (c Content) unchanged() bool {
	d := c.decoded
	return d != nil && c.Type == d.as.Type && c.Text == d.as.Text && c.MIMEType == d.as.MIMEType && bytes.Equal(c.Data, d.as.Data)
}

// UnmarshalJSON decodes a block of any type.
func (c *Content) UnmarshalJSON(data []byte) error {
	raw, value, err := rawjson.Parse(data)
	if err != nil {
		// Such as a repeated key, in which a hook and a client could read different texts: settle on one reading.
		value = nil
		if err := json.Unmarshal(data, &value); err != nil {
			return err
		}
		raw = rawjson.Must(value)
	}
	members, _ := value.(map[string]any)
	resource, _ := members["resource"].(map[string]any)
	kind := stringAt(members, "type")
	if kind == "" {
		return errors.New(`a content block needs a "type"`)
	}
	*c = Content{Type: ContentType(kind), MIMEType: cmp.Or(stringAt(members, "mimeType"), stringAt(resource, "mimeType"))}
	switch {
	case c.Type == TextContent:
		c.Text = stringAt(members, "text")
	case kind == "image" || kind == "audio":
		if c.Data = bytesAt(members, "data"); textual.MatchString(c.MIMEType) { // such as SVG
			c.Text = string(c.Data)
		}
	case resource["text"] != nil || resource["blob"] != nil:
		c.readResource(resource)
	default:
		c.Text = string(raw)
	}
	c.decoded = &decoded{raw, *c}
	return nil
}

var textual = regexp.MustCompile(`(?i)^text/|[/+-](json|ndjson|xml|yaml|toml|javascript)\b`)

// readResource takes a blob for text if its type or its bytes say so: a client could read it, so a hook must.
func (c *Content) readResource(resource map[string]any) {
	c.Text = stringAt(resource, "uri")
	if resource["text"] != nil {
		c.Text += "\n" + stringAt(resource, "text")
	}
	if resource["blob"] == nil {
		return
	}
	blob := bytesAt(resource, "blob")
	if textual.MatchString(c.MIMEType) || utf8.Valid(blob) && bytes.IndexByte(blob, 0) < 0 {
		c.Text += "\n" + string(blob)
	}
	if !strings.HasPrefix(c.MIMEType, "text/") {
		c.Data = blob
	}
}

// bytesAt reads as much as is base64, padded or not.
func bytesAt(members map[string]any, key string) []byte {
	data, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(stringAt(members, key), "="))
	return data
}

func stringAt(members map[string]any, key string) string {
	s, _ := members[key].(string)
	return s
}
