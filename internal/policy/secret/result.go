package secret

import (
	"bytes"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// MaskResult masks all that can be read in a result, and keeps its parts and its shape.
func (s *Scanner) MaskResult(result tool.Result) (_ tool.Result, changed bool) {
	structured := string(result.Structured)
	maskedStructure := s.MaskJSON(structured)
	if changed = maskedStructure != structured; changed {
		result.Structured = json.RawMessage(maskedStructure)
	}
	if meta := s.MaskJSON(string(result.Meta)); meta != string(result.Meta) {
		result.Meta, changed = json.RawMessage(meta), true
	}
	result.Content = slices.Clone(result.Content)
	for i, block := range result.Blocks() {
		c := &result.Content[i]
		if raw, decoded := block.(json.RawMessage); decoded {
			if masked := s.maskBlock(raw); !bytes.Equal(masked, raw) && c.UnmarshalJSON(masked) == nil {
				changed = true
			}
			if c.Type == tool.TextContent {
				continue // any other may have text in base64
			}
		}
		text := maskedStructure
		if c.Text != structured {
			text = s.Mask(c.Text)
		}
		switch {
		case text == c.Text:
			continue
		case c.Type == tool.ImageContent: // such as SVG
			c.Text, c.Data = text, []byte(text)
		default:
			*c = tool.Content{Type: tool.TextContent, Text: text}
		}
		changed = true
	}
	return result, changed
}

// maskBlock masks an MCP content block, but for its base64, which a chance match would ruin.
func (s *Scanner) maskBlock(block json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(block, &members) != nil {
		return json.RawMessage(s.MaskJSON(string(block)))
	}
	changed := false
	for key, value := range members {
		switch key {
		case "type", "data":
		case "blob":
			members[key] = s.maskBlob(value)
		case "resource":
			members[key] = s.maskBlock(value)
		default:
			members[key] = json.RawMessage(s.MaskJSON(string(value)))
		}
		changed = changed || !bytes.Equal(members[key], value)
	}
	if !changed {
		return block
	}
	return rawjson.Must(members)
}

// maskBlob masks base64 that holds text, so that a resource stays one.
func (s *Scanner) maskBlob(blob json.RawMessage) json.RawMessage {
	var data []byte
	if json.Unmarshal(blob, &data) != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return blob
	}
	if masked := s.Mask(string(data)); masked != string(data) {
		return rawjson.Must([]byte(masked))
	}
	return blob
}
