package roster

import (
	"slices"
	"strings"
	"testing"
)

func TestOffers(t *testing.T) {
	base := Only("go_*", "lint")
	for _, c := range []struct {
		roster Roster
		want   string
	}{
		{Default(), "go_test go_vet lint deploy"},
		{Hide("deploy", "*_vet"), "go_test lint"},
		{base.Hide("go_vet"), "go_test lint"},
		{base, "go_test go_vet lint"},
		{Only(), ""},
	} {
		offered := slices.DeleteFunc(strings.Fields("go_test go_vet lint deploy"), func(name string) bool { return !c.roster.Offers(name) })
		if got := strings.Join(offered, " "); got != c.want {
			t.Errorf("%+v offers %q, want %q", c.roster, got, c.want)
		}
	}
}

func TestMalformedPatternIsReported(t *testing.T) {
	if Hide("deploy[").Check() == nil || Only("a*", "b").Check() != nil {
		t.Error("Check must refuse a malformed pattern, and only that")
	}
}
