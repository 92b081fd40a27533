package console

import (
	"strings"
	"testing"
)

func TestAComparisonIsOfValues(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{"a": "\u00e9<\/", "b": {"x": 1, "y": 2}}`, `{"b": {"y": 2, "x": 1}, "a": "é\u003c/"}`, ""},
		{`{"n": [1.50, 100, 0.010, -0, 1e999999999]}`, `{"n": [1.5, 1E+2, 1e-2, 0.0, 10e999999998]}`, ""},
		{`{"n": 9007199254740993}`, `{"n": 9007199254740992}`, "removed n: 9007199254740993|added n: 9007199254740992"},
		{`{"n": [1, 1, 1]}`, `{"n": [10, -1, "1"]}`,
			`removed n[0]: 1|added n[0]: 10|removed n[1]: 1|added n[1]: -1|removed n[2]: 1|added n[2]: "1"`},
		{`{"a": null}`, `{"a.b": {}}`, `removed a: null|added "a.b": {}`},
		{`{"argv": ["rm", "x"]}`, `{"argv": ["rm", "-i", "x"]}`, `added argv[1]: "-i"`},
		{`{"e": [{"t": "a\nb"}]}`, `{"e": [{"t": "a\nb\u200b"}]}`, `hunk e[0].t, from line 1|same a|removed b|added "b\u200b"`},
		{`{"t": "a"}`, `{"t": "a\n"}`, "hunk t, from line 1|same a|added "},
	} {
		var got []string
		for _, l := range compare(decode([]byte(c.before)), decode([]byte(c.after))) {
			got = append(got, l.Kind+" "+l.Text)
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("from %s to %s: %q, want %q", c.before, c.after, got, c.want)
		}
	}
}
