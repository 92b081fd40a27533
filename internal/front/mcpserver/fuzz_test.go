package mcpserver

import (
	"bufio"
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
	filler := strings.Repeat("x", maxMessage)
	f.Fuzz(func(t *testing.T, head, tail string) {
		if strings.Contains(head+tail, "\n") {
			return
		}
		r := bufio.NewReaderSize(io.MultiReader(strings.NewReader("first\n"+head), strings.NewReader(filler), strings.NewReader(tail+"\nlast\n")), 1<<20)
		first, _ := readLine(r)
		_, err := readLine(r)
		last, _ := readLine(r)
		tooLong, ok := errors.AsType[*tooLongError](err)
		if !ok || string(first) != "first\n" || string(last) != "last\n" {
			t.Fatalf("read %.20q, %v, %.20q", first, err, last)
		}
		var sent map[string]json.RawMessage
		if len(head+tail) > 200 || strings.Count(head+tail, `"id"`) != 1 || strings.Contains(head+tail, `\`) || json.Unmarshal([]byte(head+"x"+tail), &sent) != nil {
			return
		}
		if usual := !strings.ContainsAny(string(sent["id"]), ".eE"); usual && tooLong.id != nil && string(tooLong.id) != string(sent["id"]) { // MCP has no fractions for ids
			t.Errorf("the request %s is answered as %s", sent["id"], tooLong.id)
		}
	})
}
