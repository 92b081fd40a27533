package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"

	"github.com/basisd/basisd/plugins/proto"
	"github.com/basisd/basisd/plugins/sdk"
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

// pluginCall is a plugin's tool, against a bare server that calls the same plugin through go-plugin alone.
var pluginCall = benchmark{
	name:  "plugin",
	roles: map[string]func() error{"echo-plugin": serveEchoPlugin, "bare-plugin": func() error { return serveBarePlugin() }},
	measure: func(l *lab) ([]row, error) {
		if err := l.declareEchoPlugin(); err != nil {
			return nil, err
		}
		return overStdio(l, "bare-plugin", 1.2, nil)
	},
}

func (l *lab) declareEchoPlugin() error {
	return l.declare("plugins", object{"echo": object{"command": []string{l.self, "echo-plugin"}}})
}

func serveEchoPlugin() error { //nolint:unparam // every role has this signature
	type input struct {
		Text string `json:"text"`
	}
	sdk.Serve(sdk.Func(echoName, echoDescription, func(_ context.Context, _ sdk.Call, in input) (string, error) {
		return in.Text, nil
	}))
	return nil
}

func serveBarePlugin(options ...grpc.DialOption) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	process := plugin.NewClient(&plugin.ClientConfig{
		Cmd:              exec.Command(self, "echo-plugin"),
		HandshakeConfig:  proto.Handshake(),
		VersionedPlugins: proto.Versions(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		GRPCDialOptions:  options,
		Logger:           hclog.NewNullLogger(),
	})
	defer process.Kill()
	remote, err := openPlugin(process)
	if err != nil {
		return err
	}
	return serveBare(func(ctx context.Context, input []byte) (string, error) {
		return callPlugin(ctx, remote, input)
	})
}

func openPlugin(process *plugin.Client) (proto.PluginClient, error) {
	connection, err := process.Client()
	if err != nil {
		return nil, err
	}
	service, err := connection.Dispense(proto.Name)
	if err != nil {
		return nil, err
	}
	remote := service.(proto.PluginClient)
	catalog, err := remote.Open(context.Background(), &proto.OpenRequest{})
	if err != nil {
		return nil, err
	}
	_, err = catalog.Recv()
	return remote, err
}

// callPlugin reads to the end of the stream, as basisd does, so that gRPC need not reset it.
func callPlugin(ctx context.Context, remote proto.PluginClient, input []byte) (text string, err error) {
	events, err := remote.Call(ctx, &proto.CallRequest{Tool: echoName, Input: input})
	if err != nil {
		return "", err
	}
	for {
		event, err := events.Recv()
		if errors.Is(err, io.EOF) {
			return text, nil
		}
		if err != nil {
			return "", err
		}
		for _, content := range event.GetResult().GetContent() {
			text += content.GetText()
		}
	}
}
