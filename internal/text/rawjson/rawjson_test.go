package rawjson

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"
	"testing"
)

func FuzzMembersAgreeWithTheDecoder(f *testing.F) {
	for _, seed := range []string{`{}`, ` { } `, `{"a" : [1, {"b": "},\\"}] , "\u0062:":null}`,
		`{"a":1,"\u0061":2}`, `{"":"\""}`, `[1]`, "{\"\xff\":0}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var want map[string]json.RawMessage
		valid := json.Unmarshal(data, &want) == nil && want != nil
		keys := 0
		if dec := json.NewDecoder(bytes.NewReader(data)); valid {
			for _, _ = dec.Token(); dec.More(); keys++ {
				_, _ = dec.Token()
				_ = dec.Decode(new(json.RawMessage))
			}
		}
		got, err := Members(data)
		switch {
		case !valid || keys > len(want):
			if err == nil || valid != strings.Contains(err.Error(), "twice") {
				t.Errorf("got %q and the error %v", got, err)
			}
		case err != nil || !maps.EqualFunc(got, want, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }):
			t.Errorf("got %q and the error %v, want %q", got, err, want)
		}
	})
}
