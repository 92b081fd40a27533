package tenancy

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/basisd/basisd/host"
)

// tenantRuntime gives a tenant an audit log and a meter of its own.
type tenantRuntime struct {
	*host.Runtime
	// The log's writer knows its folder by inode. While that is held open, a new tenant of the same id cannot get the same one.
	dir *os.File
}

// current is false once another process has deleted the tenant.
func (r tenantRuntime) current() bool {
	held, _ := r.dir.Stat()
	named, _ := os.Stat(r.dir.Name())
	return os.SameFile(held, named)
}

func (r tenantRuntime) close() error {
	defer r.dir.Close()
	return r.Close()
}

func (s *Service) runtimeOf(tenant string) (*host.Runtime, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, known := s.runtimes[tenant]
	if known && r.current() {
		return r.Runtime, nil
	} else if known {
		delete(s.runtimes, tenant)
		go r.close() //nolint:errcheck // it has no tool of ours that could fail to
	}
	dir, err := makeWithin(Dir(s.DataDir, tenant), s.auditPath)
	if err != nil {
		return nil, err
	}
	b := s.Runtime.WithDataDir(dir.Name()).WithPackagesFrom(s.DataDir).WithStore(s.store)
	b = b.WithObserver(s.metrics.observe).WithLogger(s.Log.With("tenant", tenant))
	if tenant == PlaygroundTenant {
		b = b.WithAuditRetention(playgroundLife)
	}
	if s.Provider != nil {
		b = b.WithProvider(meter{s.Provider, s, tenant})
	}
	runtime, err := b.Build()
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	s.runtimes[tenant] = tenantRuntime{runtime, dir}
	return runtime, nil
}

// makeWithin makes and opens a folder, unless the one that is to hold it has been deleted.
func makeWithin(parent, name string) (*os.File, error) {
	root, err := os.OpenRoot(parent)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Clean(name), 0o700); err != nil {
		return nil, err
	}
	return os.Open(filepath.Join(parent, name))
}

func (s *Service) closeRuntime(tenant string) error {
	s.mu.Lock()
	r, known := s.runtimes[tenant]
	delete(s.runtimes, tenant)
	s.mu.Unlock()
	if !known {
		return nil
	}
	return r.close()
}
