package child

import (
	"io"
	"sync"
)

// Service is a child that stays, such as a plugin, an MCP server or a resident hook.
// Its stderr goes to a log with the secrets masked, and the last of it is kept to explain its end.
type Service struct {
	*Process
	Secrets Secrets
	Output  io.Reader // its stdout

	logged chan struct{}
	mu     sync.Mutex
	tail   []byte
}

// StartService starts a command, and copies its stderr to log.
func StartService(c Command, log io.Writer) (*Service, error) {
	process, err := Start(c)
	if err != nil {
		return nil, err
	}
	s := &Service{Process: process, Secrets: c.Secrets, Output: drained(process.Stdout), logged: make(chan struct{})}
	go func() {
		defer close(s.logged)
		c.Secrets.copyLines(drained(process.Stderr), func(line []byte) {
			s.Remember(line)
			_, _ = log.Write(line)
		})
	}()
	return s, nil
}

// Remember adds to what the child is taken to have written on stderr.
func (s *Service) Remember(text []byte) {
	const keep = 16 << 10
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tail = append(s.tail, text...); len(s.tail) > 2*keep {
		s.tail = append([]byte(nil), s.tail[len(s.tail)-keep:]...)
	}
}

// Logged is closed when all of the child's stderr is in the log.
func (s *Service) Logged() <-chan struct{} { return s.logged }

// Said returns the last of its stderr, fit for a message.
func (s *Service) Said() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Secrets.Quote(s.tail)
}

// LastWords is Said as the end of a sentence, or "".
func (s *Service) LastWords() string {
	if words := s.Said(); words != "" {
		return "; its stderr: " + words
	}
	return ""
}

// Shutdown asks the child to exit by closing its input, and then stops it. Its output can still be read.
func (s *Service) Shutdown() {
	closeAll(s.Stdin)
	s.ExitsSoon()
	s.Stop()
}
