package console

import (
	"slices"
	"strings"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/server/tenancy"
)

type toolsView struct {
	tenancy.Toolbox
	Here     string // this page, with no tool chosen
	In       string // the session's id; empty for the home
	Nowhere  bool   // there is no home, and no session was named
	Groups   []toolGroup
	Tool     *host.ToolStatus
	Missing  string // a tool that was asked for, and is not there
	Fields   []field
	Sessions []*tenancy.Session // to choose among
}

// toolGroup is the tools of one source.
type toolGroup struct {
	Source string
	Tools  []host.ToolStatus
}

func loadTools(v *visit) (_ any, err error) {
	view := toolsView{In: v.Form.Get("session")}
	view.Here = link("/tools", "session", view.In)
	if view.In == "" {
		if view.Sessions, _, err = v.tenant.Sessions(v.ctx, "", 12); err != nil {
			return nil, err
		}
		if view.Nowhere = v.tenant.Abilities().Home == ""; view.Nowhere {
			return view, nil
		}
	}
	if view.Toolbox, err = v.tenant.Toolbox(v.ctx, view.In); err != nil {
		return nil, err
	}
	for _, p := range view.Refusal { // such as an emptied global hooks file, which is no error in a workspace opened afresh
		if !slices.Contains(view.Errors, p) {
			view.Errors = append(view.Errors, p)
		}
	}
	view.tidy(v.tenant.Abilities().Home)
	view.Groups = groupTools(view.Tools)
	name := v.Form.Get("tool")
	if name == "" && len(view.Groups) > 0 {
		name = view.Groups[0].Tools[0].Name
	}
	if i := slices.IndexFunc(view.Tools, func(t host.ToolStatus) bool { return t.Name == name }); i >= 0 {
		view.Tool, view.Fields = &view.Tools[i], fieldsOf(view.Tools[i].InputSchema)
	} else {
		view.Missing = name
	}
	view.Trials = slices.DeleteFunc(view.Trials, func(t tenancy.Trial) bool { return t.Tool != name })
	return view, nil
}

// tidy names files from the workspace's top, and drops a warning that a source's own trouble repeats.
func (view *toolsView) tidy(root string) {
	for _, problems := range [][]host.Problem{view.Errors, view.Warnings} {
		for i := range problems {
			problems[i].File = strings.TrimPrefix(problems[i].File, root+"/")
		}
	}
	view.Warnings = slices.DeleteFunc(view.Warnings, func(p host.Problem) bool {
		return slices.ContainsFunc(view.Sources, func(s host.SourceStatus) bool {
			return s.Trouble != "" && strings.HasPrefix(p.String(), s.Origin+":") && strings.HasSuffix(p.Message, s.Trouble)
		})
	})
}

// groupTools puts the workspace's own first, and the built-in ones last.
func groupTools(tools []host.ToolStatus) (groups []toolGroup) {
	for _, t := range tools {
		i := slices.IndexFunc(groups, func(g toolGroup) bool { return g.Source == t.Source })
		if i < 0 {
			i, groups = len(groups), append(groups, toolGroup{Source: t.Source})
		}
		groups[i].Tools = append(groups[i].Tools, t)
	}
	rank := strings.NewReplacer("declared", "0", "builtin", "~")
	slices.SortFunc(groups, func(a, b toolGroup) int { return strings.Compare(rank.Replace(a.Source), rank.Replace(b.Source)) })
	return groups
}

func tryTool(v *visit) error {
	input, err := inputOf(v.PostForm)
	if err != nil {
		return err
	}
	return v.say(reply{}, v.tenant.Try(v.ctx, v.Form.Get("session"), v.Form.Get("tool"), input))
}

func cancelTrial(v *visit) error {
	return v.say(reply{}, v.tenant.CancelTrial(v.ctx, v.Form.Get("session"), v.Form.Get("trial")))
}
