package chain

import (
	"path"
	"slices"
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/policy/action"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/tool"
)

// answersHook names the one rule that is in no file, and so cannot be left out: questions are for people to answer.
const answersHook = "basisd/answers"

// keepAnswersForPeople denies a call that could approve another, or change what the rules remember.
func (h *evaluation) keepAnswersForPeople() {
	r := &h.request
	if r.facts == nil {
		r.about(h.Plan)
	}
	if slices.ContainsFunc(r.Action.Commands, answersQuestions) || len(r.Action.Writes) > 0 && r.writesAnswers() {
		const reason = "Only the user may answer a hook's question, or reset its marks. Ask them to, in a terminal of their own."
		h.Steps = append(h.Steps, hooks.Step{Hook: answersHook, Event: hooks.PreToolUse, Rule: true, Decision: hooks.Deny, Reason: reason})
		h.deny(answersHook, false, reason)
	}
}

// answersQuestions reports `basisd approve`, `basisd dev`, whose console approves, and any basisd with --approve.
func answersQuestions(argv []string) bool {
	if len(argv) == 0 || path.Base(argv[0]) != "basisd" {
		return false
	}
	commandSeen := false
	for i, word := range argv[1:] {
		if word == "--approve" || strings.HasPrefix(word, "--approve=") || !commandSeen && (word == "approve" || word == "dev") {
			return true
		}
		commandSeen = commandSeen || !strings.HasPrefix(word, "-") && !strings.HasPrefix(argv[i], "-") // or it may be a flag's value
	}
	return false
}

func (r *Request) writesAnswers() bool {
	for _, folder := range action.Of(tool.Plan{Writes: r.Answers}, r.Workspace).Writes {
		reaches := func(p string) bool { return strings.HasPrefix(p+"/", folder+"/") || p == path.Dir(folder) && p != "." }
		if slices.ContainsFunc(r.Action.Writes, reaches) {
			return true
		}
	}
	return false
}

// Question is the same for the same call, when the same hooks ask about it.
func (v Verdict) Question() string {
	r := v.request
	return launch.Digest(r.Workspace, r.Agent, r.digest(v.Plan), r.Dir, v.Plan.Dir, v.askers)[:32]
}

// Dir returns the folder that an agent's own tool would run in, if that is known.
func (v Verdict) Dir() string { return v.request.Dir }
