package connect

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

var (
	anyHeader = regexp.MustCompile(`^\s*\[`)
	ourHeader = regexp.MustCompile(`^\s*\[\s*["']?mcp_servers["']?\s*\.\s*["']?basisd["']?\s*\]`)
)

func addTable(path, text, table string) (string, error) {
	if text != "" {
		table = "\n" + table
		if !strings.HasSuffix(text, "\n") {
			table = "\n" + table
		}
	}
	text += strings.ReplaceAll(table, "\n", lineEnd(text))
	if settings, err := decode(path, []byte(text)); err != nil || dig(settings, "mcp_servers", serverName) == nil {
		return "", errors.New("mcp_servers cannot be added to as it is written: give each server a [mcp_servers.NAME] table")
	}
	return text, nil
}

// removeTable takes out our table, with the blank line above.
// Comments after a table's last key stay: they are about what follows.
func removeTable(path, text string) (string, error) {
	var kept, undecided []string
	inOurs := false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		switch {
		case anyHeader.MatchString(line):
			kept, undecided = append(kept, undecided...), nil
			if inOurs = ourHeader.MatchString(line); !inOurs {
				kept = append(kept, line)
			} else if len(kept) > 0 && strings.TrimSpace(kept[len(kept)-1]) == "" {
				kept = kept[:len(kept)-1]
			}
		case !inOurs:
			kept = append(kept, line)
		case trimmed == "" || trimmed[0] == '#':
			undecided = append(undecided, line)
		default:
			undecided = nil
		}
	}
	rest := strings.Join(append(kept, undecided...), "")

	// Lines can mislead, inside a long string for one. The parser has the last word.
	want, _ := decode(path, []byte(text))
	got, err := decode(path, []byte(rest))
	servers, _ := want["mcp_servers"].(map[string]any)
	delete(servers, serverName)
	if len(servers) == 0 && got["mcp_servers"] == nil {
		delete(want, "mcp_servers")
	}
	if err != nil || len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
		return "", errors.New("mcp_servers.basisd is not a table of its own: take it out by hand")
	}
	return rest, nil
}

func describeTOML(err error) error {
	if e, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := e.Position()
		return fmt.Errorf("it is not valid TOML: line %d, column %d: %s", line, column, strings.TrimPrefix(e.Error(), "toml: "))
	}
	return err
}
