package audience

import (
	"errors"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestWhoMayShareAName(t *testing.T) {
	v1, v2, native := Claim{Declaration: "1"}, Claim{Declaration: "2"}, Claim{}
	global, otherGlobal := Claim{Declaration: "1", GlobalEntry: "a"}, Claim{Declaration: "1", GlobalEntry: "b"}
	for _, c := range []struct {
		name              string
		holderDir         string // the newcomer's is /a; empty is the runtime
		held, claimed     Claim
		exclusive, scoped bool
	}{
		{"a global", "", native, v1, false, false},
		{"another directory", "/b", v1, v1, false, true},
		{"another directory, native", "/b", native, native, false, true},
		{"another directory, same global entry", "/b", global, global, true, true},
		{"another directory, other global entry", "/b", otherGlobal, global, false, true},
		{"another directory, only one from the global files", "/b", global, v1, false, true},
		{"this directory, equal", "/a", v1, v1, true, true},
		{"this directory, different", "/a", v1, v2, false, false},
		{"this directory, native holder", "/a", native, v1, false, false},
		{"this directory, native newcomer", "/a", v1, native, false, false},
		{"this directory, both native", "/a", native, native, false, false},
	} {
		c.held.Name, c.held.Source, c.claimed.Name, c.claimed.Source = "test", "holder", "test", "newcomer"
		for mode, want := range map[Mode]bool{Exclusive: c.exclusive, Scoped: c.scoped} {
			l, _ := NewLedger(mode, c.held)
			if c.holderDir != "" {
				l, _ = NewLedger(mode)
				must(t, l.Lease(c.holderDir).Claim([]Claim{c.held}))
			}
			err := l.Lease("/a").Claim([]Claim{c.claimed})
			conflict, refused := errors.AsType[*ConflictError](err)
			if refused == want || refused && *conflict != (ConflictError{"test", "newcomer", "holder", c.holderDir}) {
				t.Errorf("%s, mode %d: got %v", c.name, mode, err)
			}
		}
	}
}

func TestClaimsAreAllOrNothing(t *testing.T) {
	l, _ := NewLedger(Exclusive, Claim{Name: "taken"})
	lease := l.Lease("/a")
	must(t, lease.Claim([]Claim{{Name: "old"}}))
	for _, refused := range [][]Claim{{{Name: "new"}, {Name: "taken"}}, {{Name: "new"}, {Name: "new"}}} {
		if lease.Replace(refused) == nil || l.Holds("new") || !l.Holds("old") {
			t.Errorf("%v changed the ledger", refused)
		}
	}
}

func TestANameIsHeldUntilItsLastOpenCloses(t *testing.T) {
	l, _ := NewLedger(Exclusive)
	claims := []Claim{{Name: "test", Declaration: "1"}}
	first, second := l.Lease("/a"), l.Lease("/a")
	must(t, first.Claim(claims))
	must(t, second.Claim(claims))
	first.Release()
	first.Release()
	if l.Lease("/b").Claim(claims) == nil {
		t.Fatal("the name was free while the second open held it")
	}
	second.Release()
	if len(l.names) != 0 {
		t.Errorf("left behind: %v", l.names)
	}
	must(t, l.Lease("/b").Claim(claims))
}

func TestReplaceMayDifferFromASibling(t *testing.T) {
	l, _ := NewLedger(Scoped)
	version := func(v string) []Claim { return []Claim{{Name: "test", Declaration: v}} }
	first, second := l.Lease("/a"), l.Lease("/a")
	must(t, first.Claim(version("1")))
	must(t, second.Claim(version("1")))
	must(t, second.Replace(version("2")))
	must(t, l.Lease("/a").Claim(version("2")))
	if l.Lease("/a").Claim(version("3")) == nil {
		t.Error("a new open joined with a declaration that nobody holds")
	}
}

var must = testkit.Must
