package ship

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/process/flock"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/ident"
)

const (
	stateVersion = 1
	stateFile    = "state.json"
)

type state struct {
	Version   int                 `json:"v"`
	Machine   string              `json:"machine"`
	Endpoints map[string]progress `json:"endpoints"` // by id
}

// progress is what one endpoint has accepted.
type progress struct {
	Days    map[string]audit.Cursor `json:"days"`
	Expired string                  `json:"expired,omitempty"` // the last day whose deletion has been accounted for
	Losses  map[string]string       `json:"losses,omitempty"`  // by day, the one that has been reported, for as long as it lasts
}

// loadState returns a new machine's state if there is none.
func loadState(dir string) (s state, isNew bool, _ error) {
	path := filepath.Join(dir, stateFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return state{stateVersion, ident.New(), map[string]progress{}}, true, nil
	} else if err != nil {
		return s, false, err
	}
	switch err := json.Unmarshal(text, &s); {
	case s.Version > stateVersion:
		return s, false, fmt.Errorf("%s is of version %d, which this basisd cannot read: update it", path, s.Version)
	case err != nil || s.Version != stateVersion || !ident.Valid(s.Machine) || s.Endpoints == nil:
		return s, false, fmt.Errorf("%s is damaged. Restore it, or delete it to send the whole log again as a new machine's", path)
	}
	return s, false, nil
}

// updateState returns the state, after a change if there is one. The lock is against those who ship to other endpoints.
func updateState(ctx context.Context, dir string, change func(state)) (state, error) {
	unlock, err := flock.Folder(ctx, dir)
	if err != nil {
		return state{}, err
	}
	defer unlock()
	s, isNew, err := loadState(dir)
	if err != nil || change == nil && !isNew {
		return s, err
	}
	if change != nil {
		change(s)
	}
	text, err := json.Marshal(s)
	if err != nil {
		return s, err
	}
	return s, folders.Replace(filepath.Join(dir, stateFile), append(text, '\n'), 0o600)
}
