// Package packs has the built-in rules. Each pack is a hooks file in this folder, whose first comment says what it is for.
package packs

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/policy/rule"
)

//go:embed *.yaml
var files embed.FS

// Pack is some rules on one topic. Callers must not change it.
type Pack struct {
	Summary string
	Text    []byte
	Digest  string // of the text, which may change from one release to the next
	Rules   []Rule
}

// Rule is one of a pack's.
type Rule struct {
	Name, Reason string
	Decision     hooks.Decision
	When         *rule.Lazy
}

// Grants reports whether its rules grant. Either all of them do, or none.
func (p *Pack) Grants() bool { return p.Rules[0].Decision == hooks.Grant }

// Names lists the packs. `basisd init` turns on those that do not grant, in this order.
func Names() []string {
	return []string{"git", "files", "secrets", "policy", "databases", "containers", "cloud", "publish", "unclear", "read-only"}
}

var read sync.Map

// Find returns a pack.
func Find(name string) (*Pack, bool) {
	if !slices.Contains(Names(), name) {
		return nil, false
	}
	p, ok := read.Load(name)
	if !ok {
		p, _ = read.LoadOrStore(name, parse(name+".yaml"))
	}
	return p.(*Pack), true
}

func parse(file string) *Pack {
	text, _ := files.ReadFile(file) // the tests read them all
	summary, _, _ := strings.Cut(string(text), "\n")
	p := &Pack{Summary: strings.TrimPrefix(summary, "# "), Text: text, Digest: fmt.Sprintf("%x", sha256.Sum256(text))}
	for _, n := range conf.Parse(file, conf.Supplied, text).Root.Get("hooks").Items() {
		decision := hooks.Decision(n.Get("decision").Text())
		p.Rules = append(p.Rules, Rule{n.Get("name").Text(), n.Get("reason").Text(), decision, rule.NewLazy(n.Get("when").Text())})
	}
	return p
}
