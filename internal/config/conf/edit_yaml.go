package conf

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// inYAML writes anew only the lines of the entry that it changes, since yaml.v3 would drop blank lines and refold text.
func (c change) inYAML(text string) string {
	if yaml.Unmarshal(c.fields, new(yaml.Node)) != nil {
		return text // YAML refuses a few characters that JSON allows; the caller finds that nothing has changed
	}
	var doc yaml.Node
	_ = yaml.Unmarshal([]byte(text), &doc) // the caller has parsed it
	lines, top := slices.Collect(strings.Lines(text)), doc.Content[0]
	section := pairOf(top, c.section)
	if section == nil {
		return text + indented(asYAML(c.nested(c.section, c.name)).Content, top.Column)
	}
	entries := section[1]
	if entries.Kind != yaml.MappingNode || len(entries.Content) == 0 {
		*entries = yaml.Node{Kind: yaml.MappingNode}
	}
	entry, inBlock := pairOf(entries, c.name), entries.Style == 0 && len(entries.Content) > 0
	switch {
	case entry == nil && inBlock:
		end := endOf(lines, section[0])
		return strings.Join(slices.Insert(lines, end, indented(asYAML(c.nested(c.name)).Content, entries.Content[0].Column)), "")
	case c.fields != nil:
		merge(entries, asYAML(c.nested(c.name)))
	case inBlock && len(entries.Content) > 2:
		return strings.Join(slices.Delete(lines, entry[0].Line-1, endOf(lines, entry[0])), "")
	default:
		entries.Content = slices.DeleteFunc(slices.Clone(entries.Content), func(n *yaml.Node) bool { return slices.Contains(entry, n) })
		inBlock = false
	}
	changed := section
	if inBlock {
		changed = entry
	}
	key := changed[0]
	key.HeadComment, key.FootComment = "", "" // they are outside the lines
	return strings.Join(slices.Replace(lines, key.Line-1, endOf(lines, key), indented(changed, key.Column)), "")
}

// pairOf returns a mapping's key and its value, or nil.
func pairOf(mapping *yaml.Node, key string) []*yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair
		}
	}
	return nil
}

func merge(into, from *yaml.Node) {
	for pair := range slices.Chunk(from.Content, 2) {
		switch old := pairOf(into, pair[0].Value); {
		case old == nil:
			into.Content = append(into.Content, pair...)
		case old[1].Kind == yaml.MappingNode:
			merge(old[1], pair[1])
		default:
			pair[1].LineComment = old[1].LineComment
			*old[1] = *pair[1]
		}
	}
}

// endOf returns the number of the last line that belongs to a key's value.
func endOf(lines []string, key *yaml.Node) int {
	end := key.Line
	for i, line := range lines[end:] {
		switch content := strings.TrimLeft(line, " "); {
		case strings.TrimSpace(content) == "" || content[0] == '#':
		case len(line)-len(content) >= key.Column || content[0] == '}':
			end = key.Line + i + 1
		default:
			return end
		}
	}
	return end
}

// asYAML converts JSON to the style that people write: mappings in blocks, lists on one line, and quotes only where needed.
func asYAML(data []byte) *yaml.Node {
	var doc yaml.Node
	_ = yaml.Unmarshal(data, &doc) // JSON is YAML
	var restyle func(*yaml.Node)
	restyle = func(n *yaml.Node) {
		if n.Kind != yaml.SequenceNode {
			n.Style = 0
		}
		for _, child := range n.Content {
			restyle(child)
		}
	}
	restyle(doc.Content[0])
	return doc.Content[0]
}

// indented writes a key and its value, starting in a column.
func indented(pair []*yaml.Node, column int) string {
	var text, out strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(&yaml.Node{Kind: yaml.MappingNode, Content: pair}) // the caller reads the result back
	for line := range strings.Lines(text.String()) {
		out.WriteString(strings.Repeat(" ", column-1) + line)
	}
	return out.String()
}
