package launch

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/config/conf"
)

func FuzzExpand(f *testing.F) {
	const value = "\x01${FUZZ_SET}$${\x02" // would change if it were scanned again
	f.Setenv("FUZZ_SET", value)
	for _, seed := range []string{"a ${FUZZ_SET} b", "$${FUZZ_SET}$$${", "${FUZZ_UNSET:-${FUZZ_SET}}",
		"${FUZZ_SET:-x}${1}${f%.go}", "${FUZZ_UNSET}"} {
		f.Add(seed)
	}
	vars := func(s Site) *Vars { return s.Vars(Program{Origin: conf.Origin{Scope: conf.Workspace}}) }
	f.Fuzz(func(t *testing.T, text string) {
		if v := vars(Site{}); v.Expand(strings.ReplaceAll(text, "${", "$${")) != text || v.Err() != nil {
			t.Errorf("it does not survive being escaped: %v", v.Err())
		}
		if strings.ContainsAny(text, "\x01\x02") {
			return
		}
		v := vars(Site{})
		expanded := v.Expand(text)
		if strings.Count(expanded, "\x01") != strings.Count(expanded, value) || strings.Contains(v.Secrets.Hide(expanded), "\x01") {
			t.Errorf("in %q a value is not whole, or is not known as a secret", expanded)
		}
		for _, shown := range []string{vars(Site{}).Mask(text), vars(Site{Copy: &Copy{}}).Expand(text)} {
			if strings.Contains(shown, "\x01") {
				t.Errorf("the value is given away in %q", shown)
			}
		}
	})
}
