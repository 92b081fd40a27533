// Package proto is the wire protocol between basisd and its plugins, and all
// that the two sides share. Go authors use package sdk; others generate code from plugin.proto.
package proto

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

const (
	// Version is the protocol's version in go-plugin's handshake.
	Version = 1

	// CookieKey is the variable that tells a program that basisd started it as a plugin.
	CookieKey = "BASIS_PLUGIN"
	// CookieValue is that variable's value. It is no secret.
	CookieValue = "tools"

	// Name is what go-plugin knows the service by.
	Name = "tools"

	// MaxMessage bounds a message, in bytes. It leaves room for the largest input or output, twice over.
	MaxMessage = 32 << 20
)

// Handshake returns go-plugin's handshake settings.
func Handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{MagicCookieKey: CookieKey, MagicCookieValue: CookieValue}
}

// Versions returns the services of each protocol version. A host passes nil.
func Versions(server PluginServer) map[int]plugin.PluginSet {
	return map[int]plugin.PluginSet{Version: {Name: service{server: server}}}
}

type service struct {
	plugin.NetRPCUnsupportedPlugin
	server PluginServer
}

func (s service) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	RegisterPluginServer(server, s.server)
	return nil
}

func (service) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return NewPluginClient(conn), nil
}
