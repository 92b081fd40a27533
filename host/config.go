package host

import (
	"path/filepath"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/run/engine"
)

// LoadConfig reads a workspace's config.json over the global one, as Open would, for either builder's WithConfig.
// With no workspace it reads only the global file, and an empty configDir is the user's. A broken file gives a [*ConfigError].
func LoadConfig(workspace, configDir string) (model.Config, error) {
	var files []*conf.File
	if workspace != "" {
		root, err := folders.Canonical(workspace)
		if err != nil {
			return model.Config{}, err
		}
		files = append(files, conf.Find(filepath.Join(root, ".basis"), "config", conf.Workspace))
	}
	if global, err := folderOr(configDir, folders.Config); err == nil { // a user with no home has no global files
		files = append(files, conf.Find(global, "config", conf.Global))
	}
	var config model.Config
	var problems []conf.Problem
	for _, f := range files {
		config = config.Over(engine.ReadConfig(f))
		problems = append(problems, f.Problems...)
	}
	if len(problems) > 0 {
		return model.Config{}, configError(problems)
	}
	return config, nil
}
