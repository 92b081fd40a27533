// Package sdk is for writing a basisd plugin in Go. A plugin is a program
// whose main calls [Serve] with its tools; basisd starts it, and stops it.
package sdk

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/basisd/basisd/plugins/proto"
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

// openDeadline ends a plugin whose host died before it could connect.
const openDeadline = time.Minute

// go-plugin swaps os.Stderr for a pipe that is lost in a crash, so keep the real one.
var logger = hclog.New(&hclog.LoggerOptions{Level: hclog.Debug, Output: os.Stderr, JSONFormat: true})

// Logger returns a logger whose lines join basisd's own, at their level.
func Logger() hclog.Logger { return logger }

// Serve serves tools until the host lets go, or dies.
func Serve(tools ...Tool) {
	ServeWith(func(context.Context, json.RawMessage) ([]Tool, error) { return tools, nil })
}

// ServeWith is Serve for a plugin that has settings. The "config" of its
// manifest entry is decoded into Config, refusing unknown keys, and setup returns
// the tools. An error from setup is shown to the user. ctx ends when the host lets go.
func ServeWith[Config any](setup func(ctx context.Context, config Config) ([]Tool, error)) {
	if os.Getenv(proto.CookieKey) != proto.CookieValue {
		fmt.Fprintf(os.Stderr, "%s is a basisd plugin, and is not run by hand: list it in .basis/plugins.yaml\n", filepath.Base(os.Args[0]))
		os.Exit(1)
	}
	ctx, hostGone := context.WithCancel(context.Background())
	s := &server{
		orphaned: time.AfterFunc(openDeadline, hostGone),
		hostGone: hostGone,
		setup: func(ctx context.Context, raw []byte) ([]Tool, error) {
			var config Config
			dec := json.NewDecoder(bytes.NewReader(raw))
			dec.DisallowUnknownFields()
			dec.UseNumber()
			if err := dec.Decode(&config); len(raw) > 0 && err != nil {
				return nil, fmt.Errorf("its config: %w", err)
			}
			return setup(ctx, config)
		},
	}
	go func() {
		defer hostGone()
		plugin.Serve(&plugin.ServeConfig{
			HandshakeConfig:  proto.Handshake(),
			VersionedPlugins: proto.Versions(s),
			Logger:           logger,
			GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
				return grpc.NewServer(append(options,
					grpc.MaxRecvMsgSize(proto.MaxMessage),
					// Without these, each call is followed by a ping, to measure the link.
					grpc.StaticStreamWindowSize(1<<20), grpc.StaticConnWindowSize(1<<20),
					grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))), // saves growing a new stack for each call
				)...)
			},
		})
	}()
	<-ctx.Done()
}
