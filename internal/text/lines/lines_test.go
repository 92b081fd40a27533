package lines

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

// A line that is too long is answered by its own id or by none, and spoils neither of its neighbours.
func FuzzLongLineIsSkipped(f *testing.F) {
	f.Add(`{"id":7,"params":{"a":"`, `"}}`)
	f.Add(`{"params":{"id":1,"a":"`, `"},"id":"x"}`)
	f.Add(`{"params":{"a":"`, `","id":3}}`)
	const limit = 100 << 10
	filler := strings.Repeat("x", 3*limit)
	f.Fuzz(func(t *testing.T, head, tail string) {
		if strings.Contains(head+tail, "\n") {
			return
		}
		r := NewReader(strings.NewReader("first\r\n\n"+head+filler+tail+"\n last"), limit)
		first, _ := r.Next()
		if _, err := r.Next(); !errors.Is(err, ErrTooLong) {
			t.Fatalf("the long line gave %v", err)
		}
		id := RequestID(r.Skip())
		last, _ := r.Next()
		if _, err := r.Next(); string(first) != "first" || string(last) != "last" || !errors.Is(err, io.EOF) {
			t.Fatalf("read %.20q, %.20q, %v", first, last, err)
		}
		var sent map[string]json.RawMessage
		if len(head+tail) > 200 || strings.Count(head+tail, `"id"`) != 1 || strings.Contains(head+tail, `\`) ||
			json.Unmarshal([]byte(head+"x"+tail), &sent) != nil {
			return
		}
		// MCP has no fractions for ids
		if usual := !strings.ContainsAny(string(sent["id"]), ".eE"); usual && id != nil && string(id) != string(sent["id"]) {
			t.Errorf("the request %s is answered as %s", sent["id"], id)
		}
	})
}

func TestTheLimitCountsTheNewline(t *testing.T) {
	r := NewReader(strings.NewReader("abc\nabcd\nab\n"), 4)
	fits, _ := r.Next()
	if _, err := r.Next(); string(fits) != "abc" || !errors.Is(err, ErrTooLong) {
		t.Fatalf("read %q, and then %v", fits, err)
	}
	r.Skip()
	if next, err := r.Next(); string(next) != "ab" {
		t.Errorf("after the long line came %q, %v", next, err)
	}
}
