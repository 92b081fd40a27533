package host

import "github.com/basisd/basisd/internal/tools/bridge"

func init() {
	bridge.DeclaredBy = func(b any) ([]*bridge.Client, error) {
		l, err := b.(WorkspaceBuilder).newLoader()
		if err != nil {
			return nil, err
		}
		return l.discover().servers, nil
	}
}
