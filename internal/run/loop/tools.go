package loop

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/basisd/basisd/internal/text/spell"
	"github.com/basisd/basisd/tool"
)

// Tools returns the tools that only a run can call: spawn and read_result. They keep no state, and can serve every workspace.
func Tools() []tool.Tool {
	return []tool.Tool{
		readOnly{tool.Func(spawnName, "Give a task to a subagent, and get its answer. It has your tools and an empty history. "+
			"Use it to keep a long search or a separate job out of your context. Several in one reply run at the same time.", spawn)},
		readOnly{tool.Func(ReadResultName, "Read the part of an earlier tool result that a notice said was left out.", readResult)},
	}
}

// LoadSkillName is the name of LoadSkill's tool.
const LoadSkillName = "load_skill"

// LoadSkill returns the load_skill tool, for some skills' bodies by name.
func LoadSkill(skills map[string]string) tool.Tool {
	type input struct {
		Name string `json:"name" jsonschema:"The skill's name."`
	}
	return readOnly{tool.Func(LoadSkillName, "Read a skill's instructions, before you do the kind of task that it describes.",
		func(_ context.Context, _ tool.Call, in input) (string, error) {
			body, ok := skills[in.Name]
			if !ok {
				return "", fmt.Errorf("there is no skill %.80q: %s", in.Name, spell.Hint(in.Name, slices.Sorted(maps.Keys(skills))))
			}
			return body, nil
		})}
}

type readOnly struct{ tool.Tool }

func (r readOnly) Spec() tool.Spec {
	spec := r.Tool.Spec()
	spec.SideEffect = tool.ReadOnly
	return spec
}

// workerKey carries the calling agent through the workspace's pipeline, to the tools that act on it.
type workerKey struct{}

func workerOf(ctx context.Context) (*worker, error) {
	if w, ok := ctx.Value(workerKey{}).(*worker); ok {
		return w, nil
	}
	return nil, errors.New("only a run can call this tool")
}
