// Package pins reads and writes a repository's record of what its MCP servers tell a model, and says how a server differs from that.
package pins

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/flock"
	"github.com/basisd/basisd/internal/text/rawjson"
)

const (
	// File is the name of the record, in .basis/.
	File = "pins.json"
	// Key is where that file has the pins, by the names of their servers.
	Key = "servers"
)

// Pin is what one server has told a model. A nil Pin is that of a server which is not pinned.
type Pin struct {
	Instructions string
	Tools        map[string]Definition // by the server's own names for them
}

// Definition is a tool as its server lists it, less its name. It is decoded, so key order and white space are no part of it.
type Definition map[string]any

// DefinitionOf decodes a server's tool, with mask applied to each of its texts.
func DefinitionOf(listed json.RawMessage, mask func(string) string) (Definition, error) {
	_, value, err := rawjson.Parse(listed)
	d, ok := masked(value, mask).(map[string]any)
	if err == nil && !ok {
		err = errors.New("it is not an object")
	}
	delete(d, "name")
	return d, err
}

func masked(value any, mask func(string) string) any {
	switch value := value.(type) {
	case string:
		return mask(value)
	case []any:
		for i, item := range value {
			value[i] = masked(item, mask)
		}
	case map[string]any:
		for key, member := range value {
			value[key] = masked(member, mask)
		}
	}
	return value
}

// Equal reports whether two pins record the same, or both are nil.
func (p *Pin) Equal(other *Pin) bool { return reflect.DeepEqual(p, other) }

// Read returns a file's pins by their servers' names, and leaves what is wrong in its Problems.
func Read(f *conf.File) map[string]*Pin {
	all := map[string]*Pin{}
	servers := f.Frame(Key).Get(Key)
	if f.Path != "" && servers == nil && len(f.Problems) == 0 { // it may be half written, so it does not mean that nothing is pinned
		const message = `it has no "servers": restore it from git, or write {"schema": 1, "servers": {}} to pin nothing`
		f.Problems = append(f.Problems, conf.Problem{Origin: conf.Origin{Scope: f.Scope, File: f.Path}, Message: message})
	}
	for name, n := range servers.Members() {
		n = n.Object("instructions", "tools")
		pin := &Pin{Instructions: n.Get("instructions").Text(), Tools: map[string]Definition{}}
		for tool, d := range n.Get("tools").Members() {
			var err error
			if pin.Tools[tool], err = DefinitionOf(d.JSON(), func(text string) string { return text }); err != nil {
				d.Errorf("%v", err)
			}
		}
		all[name] = pin
	}
	return all
}

// maxSize is the most that conf reads.
const maxSize = 4 << 20

// Replace changes one server's pin in the folder dir from was to now, either of which may be nil. It fails if the pin is no longer was.
// read gives the file that is in force, which may be a remembered one.
func Replace(ctx context.Context, dir string, read func() *conf.File, server string, was, now *Pin) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	unlock, err := flock.Folder(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	f, path := read(), filepath.Join(dir, File)
	all := Read(f)
	if len(f.Problems) > 0 || !all[server].Equal(was) {
		return fmt.Errorf("%s has changed since it was read: run the command again", path)
	}
	if all[server] = now; now == nil {
		delete(all, server)
	}
	text := encode(all, f.Root.Get("$schema").Text())
	if len(text) > maxSize {
		return fmt.Errorf("%s would pass the limit of %d MiB: offer fewer of the server's tools, with includeTools", path, maxSize>>20)
	}
	return (&conf.File{Path: path, Text: []byte(text)}).Save()
}

func encode(all map[string]*Pin, editorSchema string) string {
	servers := map[string]any{}
	for name, pin := range all {
		tools := map[string]any{}
		for tool, d := range pin.Tools {
			tools[tool] = map[string]any(d)
		}
		entry := map[string]any{"tools": tools}
		if servers[name] = entry; pin.Instructions != "" {
			entry["instructions"] = pin.Instructions
		}
	}
	top := map[string]any{"schema": json.Number("1"), Key: servers}
	if editorSchema != "" {
		top["$schema"] = editorSchema
	}
	return layout{}.text(top, "") + "\n"
}
