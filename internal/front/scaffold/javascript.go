package scaffold

import (
	"encoding/json"
	"maps"
	"slices"
)

// jsSDK is the part of the example plugin that is the same for any tools. It needs the packages that the example does.
func jsSDK() (sdk, error) {
	const example = "examples/plugins/factor"
	var manifest struct{ Dependencies map[string]string }
	err := json.Unmarshal(source(example, "package.json"), &manifest)
	install := "npm install --save-exact"
	for _, name := range slices.Sorted(maps.Keys(manifest.Dependencies)) {
		install += " " + name + "@" + manifest.Dependencies[name]
	}
	copied := files{"serve.mjs": source(example, "serve.mjs"), "plugin.proto": source("plugins/proto/plugin.proto")}
	return sdk{copied, manifest.Dependencies, []string{install}}, err
}
