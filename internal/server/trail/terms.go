package trail

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/basisd/basisd/internal/store/audit"
)

// Withheld is an outcome to ask for, which finds the calls whose output a hook withheld.
const Withheld = "withheld"

// fields is what a query can ask for by its whole value, in any case.
var fields = map[string]func(audit.Call) []string{
	"id":      func(c audit.Call) []string { return []string{c.ID} },
	"agent":   func(c audit.Call) []string { return []string{c.Agent} },
	"user":    func(c audit.Call) []string { return []string{c.User} },
	"host":    func(c audit.Call) []string { return []string{c.Host} },
	"machine": func(c audit.Call) []string { return []string{c.Machine} },
	"tool":    func(c audit.Call) []string { return []string{c.Tool} },
	"session": func(c audit.Call) []string { return []string{c.Session} },
	"outcome": func(c audit.Call) []string {
		if c.Withheld() {
			return []string{c.Outcome, Withheld}
		}
		return []string{c.Outcome}
	},
	"rule": func(c audit.Call) (names []string) {
		for _, f := range c.Facts().Fired {
			names = append(names, f.Rule)
		}
		return names
	},
	"answer":   approval(func(a audit.Approval) string { return a.Answer }),
	"by":       approval(func(a audit.Approval) string { return a.By }),
	"approver": approval(func(a audit.Approval) string { return a.User }),
}

func approval(part func(audit.Approval) string) func(audit.Call) []string {
	return func(c audit.Call) []string {
		if c.Approval == nil {
			return nil
		}
		return []string{part(*c.Approval)}
	}
}

// Fields returns the names that Query.Is takes.
func Fields() []string { return slices.Sorted(maps.Keys(fields)) }

const (
	originField = "origin"
	wordField   = "word"

	maxTerms = 20_000 // of one call: more than an input of the longest that the log keeps can have
	shortID  = 8      // as the console shows one
)

// digest is what the index has in place of a text. Neither database can then read anything into it, and no tenant's is another's.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:10])
}

func term(tenant, field, value string) string { return digest(tenant, field, strings.ToLower(value)) }

// termsOf returns all that a call can be found by.
func termsOf(tenant string, origin Origin, c audit.Call) string {
	terms, seen := []string{term(tenant, originField, string(origin))}, map[string]bool{}
	texts := []string{path.Base(c.Workspace), c.Reason, c.ID[:min(len(c.ID), shortID)], c.Session[:min(len(c.Session), shortID)]}
	for field, valuesOf := range fields {
		for _, value := range valuesOf(c) {
			if value != "" && len(terms) < maxTerms {
				terms, texts = append(terms, term(tenant, field, value)), append(texts, value)
			}
		}
	}
	for _, s := range c.Steps {
		texts = append(texts, s.Reason)
	}
	for _, text := range slices.Concat(texts, textsIn(c.FinalInput), textsIn(c.Input)) {
		for word := range words(text) {
			if !seen[word] && len(terms) < maxTerms {
				terms, seen[word] = append(terms, term(tenant, wordField, word)), true
			}
		}
	}
	return strings.Join(terms, " ")
}

// textsIn returns the names, strings and numbers of a JSON value, without their escapes.
func textsIn(value json.RawMessage) (texts []string) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch token := token.(type) {
		case string:
			texts = append(texts, token)
		case json.Number:
			texts = append(texts, token.String())
		}
	}
	return texts
}

// words yields the runs of letters and digits. In a script that has no spaces, each character is one.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
			start := 0
			for i, r := range run {
				if r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
					if i > start && !yield(run[start:i]) || !yield(string(r)) {
						return
					}
					start = i + len(string(r))
				}
			}
			if start < len(run) && !yield(run[start:]) {
				return
			}
		}
	}
}
