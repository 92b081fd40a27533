package host

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// doubtfulWord stands in an action for what may be a secret, or a part of one.
const doubtfulWord = "[redacted:word]"

// loggedAction returns what the call does, or nil if nothing is known of that. shown is its final input as the log has it.
func (c *call) loggedAction(shown json.RawMessage, hadSecret bool, mask func(string) string) json.RawMessage {
	if c.verdict.Plan.Input.JSON() == nil || c.isOperators() {
		return nil
	}
	a := c.verdict.Action(c.question(), func(word string) string {
		word = mask(word)
		// A secret may be known only by the key or the words around it, which an action parts it from.
		if quoted := rawjson.Must(word); hadSecret && !bytes.Contains(shown, quoted[1:len(quoted)-1]) {
			return doubtfulWord
		}
		return word
	})
	if saysNothing(a) {
		return nil
	}
	return rawjson.Must(a)
}

// isOperators reports a tool in a private copy whose command line, variables and hosts are not the tenant's to read.
func (c *call) isOperators() bool {
	e := c.entry
	return c.w.loader.copy != nil && e != nil && e.info.Source != builtinSource && e.program.Origin.Scope != conf.Workspace
}

func saysNothing(a hooks.Action) bool {
	return a.Kind == "other" && !a.Opaque && len(a.Commands)+len(slices.Concat(a.Reads, a.Writes, a.Hosts, a.Env)) == 0
}
