package pins_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/tools/pins"
)

func pinOf(t *testing.T, definition string) *pins.Pin {
	t.Helper()
	d, err := pins.DefinitionOf([]byte(definition), func(text string) string { return text })
	testkit.Must(t, err)
	return &pins.Pin{Tools: map[string]pins.Definition{"t": d}}
}

type folder string

func (f folder) read() *conf.File {
	return conf.Read(filepath.Join(string(f), pins.File), conf.Workspace)
}

func (f folder) replace(t *testing.T, server string, was, now *pins.Pin) error {
	return pins.Replace(t.Context(), string(f), f.read, server, was, now)
}

func TestTheFileShowsEverythingAndReadsBackTheSame(t *testing.T) {
	dir := folder(t.TempDir())
	pin := pinOf(t, `{"name":"t","title":"é 世界 <&> \\n","description":"a\u001b[2K\u200b\udb40\udc41\ufe0f\u3164\u00a0\u2028\u0000\nb",
		"inputSchema":{"type":"object","required":["n"],"properties":{"n":{"maximum":9007199254740993,"default":null}}}}`)
	testkit.Must(t, dir.replace(t, "s", nil, pin))
	const want = `{
  "schema": 1,
  "servers": {
    "s": {
      "tools": {
        "t": {
          "description": "a\u001b[2K\u200b\udb40\udc41\ufe0f\u3164\u00a0\u2028\u0000\nb",
          "inputSchema": {
            "properties": {
              "n": {"default": null, "maximum": 9007199254740993}
            },
            "required": ["n"],
            "type": "object"
          },
          "title": "é 世界 <&> \\n"
        }
      }
    }
  }
}
`
	if got := testkit.Read(string(dir), pins.File); got != want {
		t.Errorf("got %s", got)
	}
	for _, text := range []string{want, "\uFEFF" + strings.ReplaceAll(want, "\n", "\r\n")} {
		testkit.Write(t, string(dir), "-- pins.json --\n"+text)
		if f := dir.read(); !pins.Read(f)["s"].Equal(pin) || len(f.Problems) > 0 {
			t.Errorf("got %v, %v", pins.Read(f)["s"], f.Problems)
		}
	}
}

func TestADifferenceShowsTheLinesThatChanged(t *testing.T) {
	was := pinOf(t, `{"description":"One.\nTwo.\n\n\nThree."}`)
	got := pins.Differences(was, pinOf(t, `{"description":"One.\nTwo.\u200b\n\n\nThree."}`))
	const lines = ` {
   "description": "One.\n
-    Two.\n\n\n
+    Two.\u200b\n\n\n
     Three."
 }
`
	if len(got) != 1 || got[0] != (pins.Difference{Change: pins.Changed, What: `tool "t"`, Lines: lines}) {
		t.Errorf("got %v", got)
	}
}

func TestServersPinnedAtOnceAllKeepTheirPins(t *testing.T) {
	dir, pin := folder(t.TempDir()), pinOf(t, `{}`)
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			if err := dir.replace(t, fmt.Sprint("s", i), nil, pin); err != nil {
				t.Error(err)
			}
		})
	}
	if all.Wait(); len(pins.Read(dir.read())) != 8 {
		t.Errorf("got %s", dir.read().Text)
	}
}

func TestARefusedChangeLeavesTheFileAlone(t *testing.T) {
	dir, pin := folder(t.TempDir()), pinOf(t, `{}`)
	testkit.Must(t, dir.replace(t, "s", nil, pin))
	testkit.Contains(t, fmt.Sprint(dir.replace(t, "s", nil, pinOf(t, `{"title":"x"}`))), "has changed since it was read")
	testkit.Contains(t, fmt.Sprint(dir.replace(t, "s", pin, pinOf(t, `{"title":"`+strings.Repeat("x", 4<<20)+`"}`))), "limit of 4 MiB")
	if !pins.Read(dir.read())["s"].Equal(pin) {
		t.Errorf("got %.200s", dir.read().Text)
	}
}
