package tasks

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/tool"
)

func FuzzAnyFileGivesLegalNames(f *testing.F) {
	f.Add("A = b\n$(A) c\\:d: e ## f: g\n\th\n")
	f.Add("[doc('a'), b: 'c']\n@d +$e=(f) g=x'h': (i e)\n {{e}}\nmod? j\n")
	f.Add(`{"scripts": {"a:b": "c # d"}, "tasks": {"e": {"requires": {"vars": ["F"]}}}}`)
	f.Add("a: # \uffff\n\tb\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range formats {
			l := &List{root: "/none", dir: "/none", name: "file.json", files: make([]string, maxFiles)} // so that it opens no other
			if format.read(l, strings.ToValidUTF8(text, "?")) != nil {
				continue
			}
			_, added, _ := l.Declare(&conf.File{Path: "tools.yaml"}, nil)
			for _, name := range added {
				if err := tool.CheckName(name); err != nil {
					t.Error(err)
				}
			}
		}
	})
}
