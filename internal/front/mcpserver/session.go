package mcpserver

import (
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
)

// session is what mcp-go keeps of a stdio client.
type session struct {
	notifications chan mcp.JSONRPCNotification
	initialized   atomic.Bool
	client        cell[mcp.Implementation]
	capabilities  cell[mcp.ClientCapabilities]
	version       cell[string] // set by the initialize handshake, which the newest revision does without
}

func (s *session) SessionID() string { return "stdio" }
func (s *session) Initialize()       { s.initialized.Store(true) }
func (s *session) Initialized() bool { return s.initialized.Load() }

func (s *session) NotificationChannel() chan<- mcp.JSONRPCNotification { return s.notifications }

func (s *session) GetClientInfo() mcp.Implementation              { return s.client.get() }
func (s *session) SetClientInfo(c mcp.Implementation)             { s.client.set(c) }
func (s *session) GetClientCapabilities() mcp.ClientCapabilities  { return s.capabilities.get() }
func (s *session) SetClientCapabilities(c mcp.ClientCapabilities) { s.capabilities.set(c) }
func (s *session) ProtocolVersion() string                        { return s.version.get() }
func (s *session) SetProtocolVersion(version string)              { s.version.set(version) }

type cell[T any] struct {
	mu    sync.Mutex
	value T
}

func (c *cell[T]) get() T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.value
}

func (c *cell[T]) set(value T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.value = value
}
