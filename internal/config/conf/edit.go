package conf

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Set returns the file with fields, a JSON object, set in one entry of a section. It makes the entry and the
// section if need be, and keeps the rest of the text as it is. Nothing is written until [File.Save].
func (f *File) Set(section, name string, fields json.RawMessage) (*File, error) {
	return f.edit(change{section, name, fields})
}

// Remove returns the file without one entry of a section.
func (f *File) Remove(section, name string) (*File, error) {
	if f.Root.Get(section).Get(name) == nil {
		return f, nil
	}
	return f.edit(change{section, name, nil})
}

// change is an edit to one entry. With no fields, it removes the entry.
type change struct {
	section, name string
	fields        json.RawMessage
}

func (f *File) edit(c change) (*File, error) {
	text, apply, frame := strings.ReplaceAll(string(f.Text), "\r\n", "\n"), c.inYAML, "schema: 1\n"
	if strings.HasSuffix(f.Path, ".json") {
		apply, frame = c.inJSON, "{\n  \"schema\": 1\n}\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if f.Root == nil {
		text += frame
	}
	before := Parse(f.Path, f.Scope, []byte(text))
	if len(before.Problems) == 0 && before.Root.IsObject() {
		if text = apply(text); bytes.Contains(f.Text, []byte("\r\n")) {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		// Anchors, merges and odd layouts can give an edit another meaning, so it is read back.
		if after := Parse(f.Path, f.Scope, []byte(text)); len(after.Problems) == 0 && c.explains(before, after) {
			return after, nil
		}
	}
	if c.fields == nil {
		return nil, fmt.Errorf("%s is laid out in a way that basisd cannot edit: remove %s.%s by hand", f.Path, c.section, c.name)
	}
	return nil, fmt.Errorf("%s is laid out in a way that basisd cannot edit: set %s.%s to %s by hand", f.Path, c.section, c.name, c.fields)
}

// explains reports whether the change is all that sets two files apart.
func (c change) explains(before, after *File) bool {
	var want, got map[string]any
	if errors.Join(json.Unmarshal(before.Root.JSON(), &want), json.Unmarshal(after.Root.JSON(), &got)) != nil {
		return false
	}
	entries, _ := want[c.section].(map[string]any)
	if entries == nil {
		entries = map[string]any{}
	}
	entry, _ := entries[c.name].(map[string]any)
	if delete(entries, c.name); c.fields != nil {
		_ = json.Unmarshal(c.fields, &entry)
		entries[c.name] = entry
	}
	want[c.section] = entries
	return reflect.DeepEqual(want, got)
}

// nested returns the fields inside the given keys.
func (c change) nested(keys ...string) json.RawMessage {
	if len(keys) == 0 {
		return c.fields
	}
	return rawjson.Must(rawjson.Object{keys[0]: c.nested(keys[1:]...)})
}

// Save writes the file in one step, if it has changed. A link stays a link, and a file keeps its mode.
func (f *File) Save() error {
	path, mode := f.Path, os.FileMode(0o644)
	if text, err := ReadText(path); err == nil && bytes.Equal(text, f.Text) {
		return nil
	} else if info, err := os.Stat(path); err == nil {
		path, _ = filepath.EvalSymlinks(path)
		mode = info.Mode().Perm()
	} else if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return folders.Replace(path, f.Text, mode)
}
