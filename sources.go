// Package basisd holds the files that the basisd command hands to plugin authors. To embed basisd, see package host.
package basisd

import "embed"

// Sources has what `basisd plugin` copies into a plugin, under this repository's paths. Which files those are may change.
// It is declared here because go:embed cannot reach above its own folder, and go.mod and go.sum are among them.
//
//go:embed LICENSE go.mod go.sum plugins/sdk/*.go plugins/proto/*.go internal/text/derive/*.go internal/text/rawjson/*.go
//go:embed plugins/proto/plugin.proto examples/plugins/factor/serve.mjs examples/plugins/factor/package.json
var Sources embed.FS
