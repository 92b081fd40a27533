package bridge

import (
	"regexp"
	"strings"

	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/tool"
)

// NamePrefix starts the name of every bridged tool, and of no other.
const NamePrefix = "mcp__"

const maxServerPart = 32

var (
	illegal     = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
	underscores = regexp.MustCompile(`_+`)
)

// prefixOf is the start of a server's tools' names. No prefix starts with
// another, so a hook for "mcp__a__*" covers all of server a, and no other.
func prefixOf(server string) string {
	clean := strings.TrimRight(underscores.ReplaceAllString(illegal.ReplaceAllString(server, "_"), "_"), "_")
	if clean != server || len(clean) > maxServerPart {
		clean = strings.TrimRight(clean[:min(len(clean), maxServerPart-digestLength-1)], "_") + "-" + shortDigest(server)
	}
	return NamePrefix + clean + "__"
}

// nameOf is a tool's name with us. One that has to change gets a digest of
// the original, which keeps it distinct and does not depend on the other tools.
func nameOf(prefix, name string) string {
	clean, room := illegal.ReplaceAllString(name, "_"), tool.MaxNameLength-len(prefix)
	if clean != name || len(clean) > room {
		clean = clean[:min(len(clean), room-digestLength-1)] + "-" + shortDigest(name)
	}
	return prefix + clean
}

// SplitName takes a bridged name apart, into the server's part and the rest. For any other name, both are empty.
func SplitName(name string) (server, rest string, bridged bool) {
	name, prefixed := strings.CutPrefix(name, NamePrefix)
	if server, rest, whole := strings.Cut(name, "__"); prefixed && whole {
		return server, rest, true
	}
	return "", "", false
}

func methodName(server, method string) string { return NamePrefix + server + "__" + method }

const digestLength = 6

func shortDigest(name string) string { return launch.Digest(name)[:digestLength] }
