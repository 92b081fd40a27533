package scaffold

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/basisd/basisd"
)

const module = "github.com/basisd/basisd"

// linked are the modules that the SDK needs, on any system. To require all of ours would raise versions that a project has chosen.
var linked = []string{
	"github.com/fatih/color", "github.com/go-json-experiment/json", "github.com/golang/protobuf", "github.com/google/jsonschema-go",
	"github.com/hashicorp/go-hclog", "github.com/hashicorp/go-plugin", "github.com/hashicorp/yamux",
	"github.com/mattn/go-colorable", "github.com/mattn/go-isatty", "github.com/oklog/run",
	"golang.org/x/net", "golang.org/x/sys", "golang.org/x/text",
	"google.golang.org/genproto/googleapis/rpc", "google.golang.org/grpc", "google.golang.org/protobuf",
}

// goNeeds is the part of our go.mod and go.sum that a plugin starts with.
type goNeeds struct {
	Go      string
	Modules []string // each a path and a version
	Sums    string   // all of ours: go also checks modules that it does not link
}

// goSDK is a module with our path and only the SDK's packages, for a replace line to point at.
func goSDK() (sdk, error) {
	needs := readGoNeeds()
	copied := files{"go.mod": []byte(
		"module " + module + "\n\ngo " + needs.Go + "\n\nrequire (\n\t" + strings.Join(needs.Modules, "\n\t") + "\n)\n")}
	err := fs.WalkDir(basisd.Sources, ".", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") {
			copied[name] = source(name)
		}
		return err
	})
	// Not `go get`, which may ask the proxy about our module even though it is replaced.
	return sdk{copied, needs, []string{"go mod edit -replace " + module + "=./" + SDKFolder, "go mod tidy"}}, err
}

func readGoNeeds() goNeeds {
	needs := goNeeds{Sums: string(source("go.sum"))}
	for line := range strings.Lines(string(source("go.mod"))) {
		switch words := strings.Fields(strings.TrimPrefix(line, "require ")); {
		case len(words) < 2:
		case words[0] == "go":
			needs.Go = words[1]
		case slices.Contains(linked, words[0]):
			needs.Modules = append(needs.Modules, words[0]+" "+words[1])
		}
	}
	slices.Sort(needs.Modules)
	return needs
}
