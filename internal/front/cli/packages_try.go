package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/front/installer"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/tools/kinds"
)

// try returns the workspace as it would be with a version of a package, unless that would break it.
func (p *packager) try(version *packages.Package) (host.WorkspaceBuilder, error) {
	changed, err := p.scope.With(version.Entry)
	if err = cmp.Or(installer.CheckLayout(version), err); err != nil {
		return host.WorkspaceBuilder{}, err
	}
	builder := changed.Draft(p.place.builder)
	before, err := p.place.builder.Inspect()
	after, unread := builder.Inspect()
	if err = cmp.Or(err, unread); err != nil {
		return builder, err
	}
	var faults []string
	for _, problem := range after.Errors {
		if !slices.ContainsFunc(before.Errors, func(old host.Problem) bool { return old.Message == problem.Message }) {
			faults = append(faults, strings.TrimPrefix(problem.Message, fmt.Sprintf("package %q: ", version.Name)))
		}
	}
	if len(faults) > 0 {
		return builder, wouldNotOpen(faults...)
	}
	return builder, nil
}

func wouldNotOpen(faults ...string) error {
	return fmt.Errorf("nothing was changed, because the workspace would not open:\n  %s", strings.Join(faults, "\n  "))
}

// gate is for a workspace that tries a version.
func (p *packager) gate(version *packages.Package, mayRun bool) host.Gate {
	return func(e host.Entry) error {
		switch isNew := e.Digest == launch.PackageConsent(version.Entry).Digest; {
		case isNew && !mayRun:
			return errors.New("it is not trusted yet")
		case isNew || p.trustAll || p.scope.Lock.Scope != conf.Workspace && filepath.Dir(e.File) == p.scope.Dir:
			return nil
		}
		return p.place.gate(e)
	}
}

// offering is what a package's plugins and servers bring to a workspace, which no file says.
type offering struct {
	tools    []string
	troubles map[string]string       // why each did not start, by kind and name; empty if it did
	clash    *audience.ConflictError // that kept the workspace from opening
	complete bool                    // they all started
}

// survey starts a workspace's plugins, and its packages' servers, to see what one package offers.
func (p *packager) survey(ctx context.Context, builder host.WorkspaceBuilder, version *packages.Package) offering {
	o := offering{troubles: map[string]string{}}
	w, err := builder.WithRuntimeBuilder(p.place.runtime.WithLogger(hclog.NewNullLogger())).WithoutMCPFiles().Open(ctx)
	if err != nil {
		o.clash, _ = errors.AsType[*audience.ConflictError](err)
		return o
	}
	defer w.Close()
	for _, t := range w.Tools(ctx) {
		if source, its := strings.CutPrefix(t.Source, version.Label("")); its && source != kinds.Declared {
			o.tools = append(o.tools, t.Name)
		}
	}
	status, _ := w.Status()
	o.complete = true
	for _, s := range status.Sources {
		if strings.HasPrefix(s.Origin, version.Label("")) {
			o.troubles[fmt.Sprintf("%s %q", s.Kind, s.Name)], o.complete = s.Trouble, o.complete && s.Trouble == ""
		}
	}
	return o
}

// tryPrograms is try for what shows only once programs run. It lists the tools that come and go with them, gives
// the version's warnings, and reports whether a plugin or a server that starts today would no longer.
func (p *packager) tryPrograms(ctx context.Context, draft host.WorkspaceBuilder, v *packages.Package, mayRun bool) (breaks bool, _ error) {
	var before, after offering
	if mayRun && installer.ContentsOf(v).HasPrograms() {
		after = p.survey(ctx, draft.WithGate(p.gate(v, true)), v)
		if after.clash != nil || p.scope.Index(v.Name) >= 0 {
			before = p.survey(ctx, p.place.builder, v)
		}
	}
	if after.clash != nil && (before.clash == nil || before.clash.Name != after.clash.Name) {
		return false, wouldNotOpen(after.clash.Error())
	}
	for _, name := range slices.Concat(after.tools, before.tools) {
		if !slices.Contains(before.tools, name) {
			fmt.Fprintf(p.stdout, "  + tool %s\n", plain.Line(name))
		} else if !slices.Contains(after.tools, name) {
			fmt.Fprintf(p.stdout, "  - tool %s\n", plain.Line(name))
		}
	}
	warnings := installer.Warnings(v, after.tools, after.complete)
	for _, program := range slices.Sorted(maps.Keys(after.troubles)) {
		if trouble := after.troubles[program]; trouble != "" {
			was, had := before.troubles[program]
			warnings, breaks = append(warnings, fmt.Sprintf("its %s does not start: %s", program, trouble)), breaks || had && was == ""
		}
	}
	for _, warning := range warnings {
		p.log.Warn(v.Problem(warning).Message)
	}
	return breaks, context.Cause(ctx)
}
