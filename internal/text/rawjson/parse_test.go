package rawjson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

// Whatever Parse accepts, it must read as the standard decoder does.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{}`, `[[],{},[{}]]`,
		` {"a": [1, -2.5e3, true, null, "x\"\\\u00e9\ud83d\ude00"], "": {"b": false}} `, `"\\"`, `0`, `{} {}`, `[1,]`, `[1`, ``} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		raw, got, err := Parse(data)
		if err != nil {
			return
		}
		var compact bytes.Buffer
		if err := json.Compact(&compact, data); err != nil || !bytes.Equal(raw, compact.Bytes()) {
			t.Errorf("%q: got %s, want %s (%v)", data, raw, &compact, err)
		}
		var want any
		dec := json.NewDecoder(bytes.NewReader(data))
		dec.UseNumber()
		if err := dec.Decode(&want); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %#v, want %#v (%v)", data, got, want, err)
		}
	})
}
