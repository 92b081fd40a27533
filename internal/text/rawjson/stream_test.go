package rawjson

import (
	"bytes"
	"encoding/json"
	"runtime"
	"strings"
	"testing"
)

func FuzzAStreamIsWhatTheEncoderWrites(f *testing.F) {
	for _, seed := range []string{
		"", "<é\u2028😀&\x00", "😀\x80\x80\x80\x80\xf0\x9f", ` {"a \\" : [1.0, "\" <\u0041 ` + "\u2029\"]}\n", `{"a":`,
	} {
		for back := range byte(16) {
			f.Add(seed, back)
		}
	}
	f.Fuzz(func(t *testing.T, given string, back byte) {
		text := strings.Repeat(" ", pieceSize-int(back)) + given // so that a piece ends inside it
		value := struct {
			Text  Text
			Data  []byte
			Raw   map[string]json.RawMessage
			None  []byte
			Empty json.RawMessage `json:",omitempty"`
			Other []any
		}{Text: Text(text), Data: []byte(text), Raw: map[string]json.RawMessage{"a": nil}, Other: []any{"<\u2028", 1e21, Text("")}}
		if _, err := NewStream(json.RawMessage(text)); (err == nil) != json.Valid([]byte(text)) {
			t.Fatalf("got the error %v", err)
		} else if err == nil {
			value.Raw["b"] = json.RawMessage(text)
		}
		s, err := NewStream(value)
		if err != nil {
			t.Fatal(err)
		}
		var plain, escaped bytes.Buffer
		_, _ = s.WriteLine(&plain, false), s.WriteLine(&escaped, true)
		want := string(Must(value))
		wantEscaped := strings.ReplaceAll(strings.ReplaceAll(want, "\u2028", `\u2028`), "\u2029", `\u2029`)
		if string(s.Bytes()) != want || plain.String() != want+"\n" || escaped.String() != wantEscaped+"\n" {
			t.Errorf("the stream differs for %q", given)
		}
	})
}

func TestAStreamCopiesNoLongValue(t *testing.T) {
	long := strings.Repeat("1<\n", 3<<20)
	value := []any{Text(long), []byte(long), Must(long)}
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	s, err := NewStream(value)
	if err != nil {
		t.Fatal(err)
	}
	_ = s.WriteLine(writerFunc(func(piece []byte) {
		if len(piece) > 8*pieceSize {
			t.Errorf("%d bytes came in one write", len(piece))
		}
	}), true)
	runtime.GC()
	runtime.ReadMemStats(&after)
	if held := int(after.HeapAlloc) - int(before.HeapAlloc); held > len(long)/2 {
		t.Errorf("the stream holds %d bytes of its own", held)
	}
	runtime.KeepAlive([]any{s, value})
}

type writerFunc func([]byte)

func (f writerFunc) Write(b []byte) (int, error) {
	f(b)
	return len(b), nil
}
