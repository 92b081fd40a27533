package rule

import (
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/cost"
)

// Facts are small if no list or map in them, and no string, is longer than this. Nearly every call's are.
const (
	smallCount  = 32
	smallLength = 256
)

// smallSizes tells CEL's estimator how large small facts can be.
type smallSizes struct{}

func (smallSizes) EstimateSize(node cost.AstNode) *cost.SizeEstimate {
	if len(node.Path()) == 0 || node.Path()[0] == "output" {
		return nil // which, like a computed value, may be any size
	}
	if kind := node.Type().Kind(); kind == cel.ListKind || kind == cel.MapKind {
		return &cost.SizeEstimate{Max: smallCount}
	}
	return &cost.SizeEstimate{Max: smallLength}
}

func (smallSizes) EstimateCallCost(string, string, *cost.AstNode, []cost.AstNode) *cost.CallEstimate {
	return nil
}

func (f *Facts) small() bool {
	if f.isSmall == nil {
		f.isSmall = new(allSmall([]any{f.Commands, f.Reads, f.Writes, f.Removes, f.Hosts, f.Env, f.Input, f.Tool, f.Workspace, f.Agent}))
	}
	return *f.isSmall
}

func allSmall[T any](values []T) bool {
	return len(values) <= smallCount && !slices.ContainsFunc(values, func(value T) bool { return !isSmall(value) })
}

func isSmall(value any) bool {
	switch v := value.(type) {
	case string:
		return len(v) <= smallLength
	case []string:
		return allSmall(v)
	case [][]string:
		return allSmall(v)
	case []any:
		return allSmall(v)
	case map[string]any:
		for key, member := range v {
			if len(v) > smallCount || len(key) > smallLength || !isSmall(member) {
				return false
			}
		}
	}
	return true
}
