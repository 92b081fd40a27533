package conf_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/config/conf"
)

func TestAnEditKeepsTheRestOfTheText(t *testing.T) {
	const two = "# top\nschema: 1\nkits:\n    # about a\n    a: {rev: v1, x: '1'} # why\n" +
		"\n    b:\n        rev: v1 # pinned\n\n# end\nmore: 1\n"
	for _, tc := range []struct{ file, text, name, fields, want string }{
		{"k.yaml", "", "a", `{"rev": "1.10", "run": ["${X}", "b"]}`, "schema: 1\nkits:\n  a:\n    rev: \"1.10\"\n    run: ['${X}', b]\n"},
		{"k.yaml", "# only this", "a", `{"rev": "v1"}`, "# only this\nschema: 1\nkits:\n  a:\n    rev: v1\n"},
		{"k.yaml", "schema: 1\r\nkits: {}\r\n", "a", `{"rev": "v1"}`, "schema: 1\r\nkits:\r\n  a:\r\n    rev: v1\r\n"},
		{"k.yaml", "kits:\nschema: 1", "a", `{"rev": "v1"}`, "kits:\n  a:\n    rev: v1\nschema: 1\n"},
		{"k.yaml", "kits: {a: {rev: v1}}\n", "b", `{"rev": "v2"}`, "kits: {a: {rev: v1}, b: {rev: v2}}\n"},
		{"k.yaml", two, "c", `{"rev": "v2"}`, strings.Replace(two, "pinned\n", "pinned\n    c:\n      rev: v2\n", 1)},
		{"k.yaml", two, "a", `{"rev": "v2"}`, strings.Replace(two, "{rev: v1", "{rev: v2", 1)},
		{"k.yaml", two, "b", `{"rev": "v2"}`, strings.Replace(two, "        rev: v1", "      rev: v2", 1)},
		{"k.yaml", two, "b", "", strings.Replace(two, "    b:\n        rev: v1 # pinned\n", "", 1)},
		{"k.yaml", "schema: 1\nkits:\n  a:\n    rev: v1\n", "a", "", "schema: 1\nkits: {}\n"},
		{"k.yaml", "kits:\n  a: &same {rev: v1}\n  b: *same\n", "a", `{"rev": "v2"}`, "cannot edit: set kits.a"},
		{"k.yaml", "kits:\n  a: &same {rev: v1}\n  b: *same\n", "a", "", "cannot edit: remove kits.a"},
		{"k.json", "", "a", `{"rev":"v1"}`, "{\n  \"schema\": 1,\n  \"kits\": {\n    \"a\": {\n      \"rev\": \"v1\"\n    }\n  }\n}\n"},
		{"k.json", `{"kits": {"a": {"rev": "v1" /* why */}}}`, "a", `{"rev":"v2"}`, `{"kits": {"a": {"rev": "v2" /* why */}}}` + "\n"},
		{"k.json", `{"kits": {"a": {}, "b": {}}} // end`, "b", "", `{"kits": {"a": {}}} // end` + "\n"},
	} {
		f := conf.Parse(tc.file, conf.Workspace, []byte(tc.text))
		edited, err := f.Remove("kits", tc.name)
		if tc.fields != "" {
			edited, err = f.Set("kits", tc.name, []byte(tc.fields))
		}
		if err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%q: %v", tc.text, err)
		} else if err == nil && string(edited.Text) != tc.want {
			t.Errorf("%q gave\n%s\nwant\n%s", tc.text, edited.Text, tc.want)
		}
	}
}

func TestSavingKeepsALinkAndAMode(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "dotfiles.yaml"), filepath.Join(dir, "k.yaml")
	if os.WriteFile(target, nil, 0o600) != nil || os.Symlink(target, link) != nil {
		t.Fatal("cannot make the files")
	}
	if err := conf.Parse(link, conf.Global, []byte("schema: 1\n")).Save(); err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Lstat(target); info.Size() != 10 || info.Mode() != 0o600 {
		t.Errorf("the link's target has %d bytes and the mode %v", info.Size(), info.Mode())
	}
}
