package pgtest

import (
	"sync"
	"testing"
)

// Shared is one server for a package's tests, started when the first of them asks.
type Shared struct {
	once   sync.Once
	server *Server
	err    error
}

// Database returns the URL of an empty one.
func (s *Shared) Database(t testing.TB) string {
	t.Helper()
	if s.once.Do(func() { s.server, s.err = Start() }); s.err != nil {
		t.Fatal(s.err)
	}
	url, err := s.server.Database()
	if err != nil {
		t.Fatal(err)
	}
	return url
}

// Close ends the server, if it was started.
func (s *Shared) Close() {
	if s.server != nil {
		s.server.Close()
	}
}
