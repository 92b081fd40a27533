// Package callers tells basisd's MCP server who is calling it.
//
// MCP has no place for an agent's session or folder. The agent's hook is told both, and sees
// each call first. So the hook leaves a note, which the server takes when the call arrives.
package callers

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/store/recent"
	"github.com/basisd/basisd/internal/text/rawjson"
)

const (
	noteLife = 24 * time.Hour // the agent may be waiting for its user's permission
	maxNotes = 256            // for one input; nobody takes the note of a call that was declined, or was for another server
	maxDepth = 4              // an agent runs its hook through a shell or two
)

// Call is a call to an MCP tool, as the hook or the server sees it.
type Call struct {
	Agent string
	ID    string // the agent's own for this call, if it gives one
	Tool  string // in the hook, with its server's name in front
	Input json.RawMessage
}

// Caller is the conversation that makes a call.
type Caller struct{ Session, Dir string }

type note struct {
	Caller
	ID, Tool  string
	Ancestors []int // of the hook's process, the nearest first
}

// Notes are those in one data folder.
type Notes struct{ DataDir string }

func (n Notes) store() recent.Store[[]note] {
	return recent.Store[[]note]{Dir: filepath.Join(recent.Folder(n.DataDir), "callers"), Life: noteLife}
}

func (c Call) key() []byte {
	_, input, err := rawjson.Parse(c.Input) // so that spacing and the order of keys do not count
	if err != nil || input == nil {
		input = map[string]any{}
	}
	return rawjson.Must([]any{c.Agent, input})
}

// Leave is for the hook, which runs as that process.
func (n Notes) Leave(c Call, from Caller, process int) error {
	left := note{Caller: from, ID: c.ID, Tool: c.Tool}
	for pid := parentOf(process); pid > 0 && len(left.Ancestors) < maxDepth; pid = parentOf(pid) {
		left.Ancestors = append(left.Ancestors, pid)
	}
	return n.store().Update(c.key(), func(notes []note) []note {
		return slices.Insert(notes[:min(len(notes), maxNotes-1)], 0, left)
	})
}

// Take is for the server, and returns the zero Caller if no note fits. Of those that fit equally well it takes
// the latest, since an earlier one may be of a declined call. The caller is then only a guess, if they differ.
func (n Notes) Take(c Call) (from Caller, guessed bool) {
	agent := os.Getppid()
	_ = n.store().Update(c.key(), func(notes []note) []note {
		best, bestFit := -1, 0
		for i, candidate := range notes {
			switch fit := candidate.fit(c, agent); {
			case fit > bestFit:
				best, bestFit, from, guessed = i, fit, candidate.Caller, false
			case fit == bestFit && best >= 0 && candidate.Caller != from:
				guessed = true
			}
		}
		if best < 0 {
			return notes
		}
		return slices.Delete(notes, best, best+1)
	})
	return from, guessed
}

// fit is 0 for a note that cannot be about the call, and the higher the likelier it is. The call's id counts most.
// Next comes how near the hook was to the process that started this server, since one agent may run another.
func (n note) fit(c Call, agent int) int {
	fit := 0
	if depth := slices.Index(n.Ancestors, agent); depth >= 0 {
		fit = maxDepth - depth
	}
	switch {
	case n.ID == "" || c.ID == "":
	case n.ID == c.ID:
		fit += maxDepth + 1
	default:
		return 0
	}
	if fit *= 2; fit > 0 && strings.HasSuffix(n.Tool, "__"+c.Tool) { // only a hint: agents shorten and respell names
		fit++
	}
	return fit
}
