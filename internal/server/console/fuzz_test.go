package console

import (
	"encoding/json"
	"net/url"
	"testing"
	"unicode/utf8"
)

func FuzzFieldStaysItsOwnProperty(f *testing.F) {
	f.Add("path", `a","admin":"1`, "9007199254740993")
	f.Add("a:b", "", `1,"admin":true`)
	f.Fuzz(func(t *testing.T, name, text, typed string) {
		if !utf8.ValidString(name) || !utf8.ValidString(text) {
			return
		}
		input, err := inputOf(url.Values{requiredText + ":s" + name: {text}, anyJSON + ":j" + name: {typed}})
		if err != nil {
			if json.Valid([]byte(typed)) {
				t.Error(err)
			}
			return
		}
		all := members(input)
		var got string
		if last := all[len(all)-1]; len(all) > 2 || last.Name != "s"+name || json.Unmarshal(last.Value, &got) != nil || got != text {
			t.Errorf("the input is %s", input)
		}
	})
}
