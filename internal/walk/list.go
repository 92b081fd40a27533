// Package walk visits the files of a workspace.
package walk

import (
	"context"
	"errors"
	"os"
)

// List returns the files and folders below start.
func List(ctx context.Context, root *os.Root, start string, depth, limit int) (paths []string, cut bool, err error) {
	return nil, false, errors.ErrUnsupported
}
