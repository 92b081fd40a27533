package connect

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

const bom = "\uFEFF"

// decode reads into maps, not structs: a struct would take "Command" for "command", and no agent does.
func decode(path string, text []byte) (settings map[string]any, err error) {
	text = bytes.TrimPrefix(text, []byte(bom))
	if isTOML(path) {
		err = toml.Unmarshal(text, &settings)
		return settings, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	}
	if !json.Valid(text) {
		if text, err = hujson.Standardize(append(bytes.Clone(text), '\n')); err != nil {
			return nil, err
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber() // no number is too large then
	err = decoder.Decode(&settings)
	return settings, err
}

func dig(value any, keys ...string) any {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

func isTOML(path string) bool { return strings.HasSuffix(path, ".toml") }

// valueAt returns what a settings file has at some keys. One that cannot be read has nothing.
func valueAt(path string, keys ...string) any {
	text, _, _ := read(path)
	settings, _ := decode(path, []byte(text))
	return dig(settings, keys...)
}
