package scaffold

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/basisd/basisd"
)

// SDKFolder is where a project keeps its copy of the SDK.
const SDKFolder = "third_party/basisd"

// notice is the copy's README. It also marks the folder as one that may be replaced, so its first line must not change.
const (
	noticeHeading = "# A copy of basisd's plugin SDK\n"
	notice        = noticeHeading + "\nCommit this folder, and do not edit it: `basisd plugin sdk` replaces all of it.\n"
)

// sdk is a language's SDK, as a project gets it.
type sdk struct {
	files files
	needs any      // what it depends on, for the templates
	adopt []string // the commands that make an existing project use it
}

// WriteSDK puts the SDK into the project at dir, in place of any earlier copy. It returns the commands that make the project use it.
func (l Language) WriteSDK(dir string) (next []string, _ error) {
	if !l.isProject(dir) {
		return nil, noProject(l.project)
	}
	sdk, err := l.sdk()
	if err != nil {
		return nil, err
	}
	return sdk.adopt, sdk.write(dir)
}

func (s sdk) write(project string) error {
	dir := filepath.Join(project, SDKFolder)
	if readme, _ := os.ReadFile(filepath.Join(dir, "README.md")); bytes.HasPrefix(readme, []byte(noticeHeading)) {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	} else if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s holds something other than a copy of the SDK: move it away", dir)
	}
	// The notice goes first, so that a copy which was cut short can be replaced.
	if err := (files{"README.md": []byte(notice), "LICENSE": source("LICENSE")}).write(dir); err != nil {
		return err
	}
	return s.files.write(dir)
}

// source returns one of the repository's files.
func source(elements ...string) []byte {
	content, err := basisd.Sources.ReadFile(path.Join(elements...))
	if err != nil {
		panic(err) // it is missing from the go:embed lines
	}
	return content
}
