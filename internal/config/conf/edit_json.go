package conf

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"
)

// inJSON changes hujson's tree, which has every comment and space of the text.
func (c change) inJSON(text string) string {
	root, _ := hujson.Parse([]byte(text)) // the caller has parsed it
	top := root.Value.(*hujson.Object)
	if c.fields != nil {
		added, _ := hujson.Parse(c.nested(c.section, c.name))
		mergeJSON(top, added.Value.(*hujson.Object), "\n")
	} else {
		entries := top.Members[memberOf(top, c.section)].Value.Value.(*hujson.Object)
		i := memberOf(entries, c.name)
		entries.Members = slices.Delete(entries.Members, i, i+1)
	}
	return string(root.Pack())
}

func memberOf(o *hujson.Object, key string) int {
	return slices.IndexFunc(o.Members, func(m hujson.ObjectMember) bool { return m.Name.Value.(hujson.Literal).String() == key })
}

// mergeJSON takes the line break and indentation of the line on which into opens.
func mergeJSON(into, from *hujson.Object, outer string) {
	inner := outer + "  "
	if len(into.Members) == 0 {
		into.AfterExtra = append(bytes.TrimSpace(into.AfterExtra), outer...)
	} else if before := into.Members[0].Name.BeforeExtra; bytes.Contains(before, []byte("\n")) {
		inner = string(before[bytes.LastIndexByte(before, '\n'):])
	}
	for _, m := range from.Members {
		var text bytes.Buffer
		_ = json.Indent(&text, m.Value.Pack(), inner[1:], "  ") // it came from hujson
		laidOut, _ := hujson.Parse(append([]byte(" "), text.Bytes()...))
		i := memberOf(into, m.Name.Value.(hujson.Literal).String())
		if i < 0 {
			m.Name.BeforeExtra, m.Value = hujson.Extra(inner), laidOut
			into.Members = append(into.Members, m)
			continue
		}
		old, wasObject := into.Members[i].Value.Value.(*hujson.Object)
		if fields, isObject := m.Value.Value.(*hujson.Object); wasObject && isObject {
			mergeJSON(old, fields, inner)
		} else {
			into.Members[i].Value.Value = laidOut.Value
		}
	}
}
