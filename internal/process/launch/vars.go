package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/child"
)

// Any other use of $, such as a shell's ${1} or ${f%.go}, is plain text.
var reference = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)

// Vars expands ${VAR} and ${VAR:-default} for one entry, and remembers what it met.
type Vars struct {
	Secrets child.Secrets

	site  Site
	entry Program
	unset []string
}

// Vars returns an expander for an entry.
func (s Site) Vars(p Program) *Vars { return &Vars{site: s, entry: p} }

// Expand replaces the variables in text, in one pass. $${ stands for a literal ${.
func (v *Vars) Expand(text string) string { return v.replace(text, true) }

// Mask is Expand for text that others will read: what would come from the environment stays as ${VAR}.
func (v *Vars) Mask(text string) string { return v.replace(text, false) }

func (v *Vars) replace(text string, reveal bool) string {
	if v.entry.Origin.Scope == conf.Supplied || !strings.Contains(text, "${") {
		return text // an embedder's values are final
	}
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$${" {
			return "${"
		}
		name, fallback, hasFallback := strings.Cut(match[2:len(match)-1], ":-")
		value, set := os.LookupEnv(name)
		if !v.site.mayRead(v.entry, name) {
			value, set = "", false
		}
		switch {
		case name == "BASIS_WORKDIR":
			return v.site.RootOf(v.entry)
		case name == "BASIS_FILE_DIR" && v.site.Package != nil:
			return v.site.Base
		case name == "BASIS_FILE_DIR":
			return within(v.site.RootOf(v.entry), filepath.Dir(v.entry.Origin.File)) // a private copy's files are named from the root
		case value == "" && hasFallback:
			return fallback
		case !reveal:
			return "${" + name + "}"
		case !set:
			v.unset = append(v.unset, name)
		}
		v.Secrets = v.Secrets.With(value)
		return value
	})
}

// Err names the variables that were needed and are not set.
func (v *Vars) Err() error {
	slices.Sort(v.unset)
	switch names := slices.Compact(slices.Clone(v.unset)); {
	case len(names) == 0:
		return nil
	case v.site.foreign(v.entry):
		const format = "a private copy is not given %s: write ${NAME:-default}, or have the operator set it and name it in --sandbox-env"
		return fmt.Errorf(format, strings.Join(names, ", "))
	case len(names) == 1:
		return fmt.Errorf("the variable %s is not set: export it, write ${%[1]s:-default}, or write $${%[1]s} to leave it to a shell",
			names[0])
	default:
		return fmt.Errorf("the variables %s are not set: export them, write ${NAME:-default}, or write $${NAME} to leave one to a shell",
			strings.Join(names, ", "))
	}
}
