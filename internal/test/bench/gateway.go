package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// bridgedCall is a governed call, HTTP in and stdio out, against gateways with no policy in front of the same server.
var bridgedCall = benchmark{
	name:  "gateway",
	roles: map[string]func() error{"gateway-offline": printGatewayRows, "bare-gateway": serveBareGateway},
	measure: func(l *lab) (rows []row, err error) {
		if other := os.Getenv("GATEWAY"); other != "" {
			return againstURL(l, other)
		}
		// supergateway listens on every interface, so the whole comparison gets a network of its own.
		out, err := l.command("bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", l.self, "gateway-offline").Output()
		if err == nil {
			err = json.Unmarshal(out, &rows)
		}
		return rows, err
	},
}

func printGatewayRows() error {
	rows, err := benchmark{measure: againstGateways}.run(context.Background())
	return cmp.Or(err, json.NewEncoder(os.Stdout).Encode(rows))
}

func againstGateways(l *lab) ([]row, error) {
	basisd, ours, err := startBridge(l)
	if err != nil {
		return nil, err
	}
	bare, err := l.listen(l.command(l.self, "bare-gateway"))
	if err != nil {
		return nil, err
	}
	first, err := race(l, ours, bare)
	if err != nil {
		return nil, err
	}
	first[0].Target, first[1].Target = 1, 1

	supergateway, theirs, err := startSupergateway(l)
	if err != nil {
		return nil, err
	}
	second, err := race(l, ours, theirs)
	if err != nil {
		return nil, err
	}
	second[0].Name, second[1].Name = "supergateway", "supergateway, "+second[1].Name
	second[0].Target, second[1].Target = 0.6, 3
	ourKiB, ourErr := residentKiB(basisd)
	theirKiB, theirErr := residentKiB(supergateway)
	memory := row{"supergateway, memory", ourKiB / 1024, theirKiB / 1024, "MiB", 1.0 / 3}
	return append(append(first, second...), memory), errors.Join(ourErr, theirErr)
}

func startSupergateway(l *lab) (*exec.Cmd, *url.URL, error) {
	address := &url.URL{Host: "127.0.0.1:8000", Path: "/mcp"}
	peer := l.command("supergateway", "--stdio", fmt.Sprintf("exec %q bare-echo", l.self), "--outputTransport", "streamableHttp",
		"--stateful", "--port", address.Port(), "--logLevel", "none")
	if _, err := peer.StdinPipe(); err != nil { // it exits when its input ends
		return nil, nil, err
	}
	if err := l.start(peer); err != nil {
		return nil, nil, err
	}
	for _, err := l.dial(address, 1); err != nil && l.ctx.Err() == nil; _, err = l.dial(address, 1) {
		time.Sleep(100 * time.Millisecond)
	}
	return peer, address, nil
}

func againstURL(l *lab, other string) ([]row, error) {
	address, err := url.Parse(other)
	if err != nil || address.Scheme != "http" || address.Port() == "" {
		return nil, errors.New("GATEWAY must have the form http://HOST:PORT/PATH, or http://:TOKEN@HOST:PORT/PATH")
	}
	_, ours, err := startBridge(l)
	if err != nil {
		return nil, err
	}
	return race(l, ours, address)
}

// startBridge starts basisd in front of the echo server, with a rule.
func startBridge(l *lab) (*exec.Cmd, *url.URL, error) {
	servers := object{"mcpServers": object{"bare": object{"command": l.self, "args": []string{"bare-echo"}}}}
	if err := os.WriteFile(filepath.Join(l.home, ".mcp.json"), rawjson.Must(servers), 0o644); err != nil {
		return nil, nil, err
	}
	if err := l.declare("hooks", []object{oneRule}); err != nil {
		return nil, nil, err
	}
	basisd := l.basisd("mcp", "--http", "127.0.0.1:0")
	address, err := l.listen(basisd)
	return basisd, address, err
}

// race times basisd and a peer: in bursts, and one call at a time.
func race(l *lab, ours, peer *url.URL) ([]row, error) {
	var single, burst []step
	for _, address := range []*url.URL{ours, peer} {
		lines, err := l.dial(address, callers)
		if err != nil {
			return nil, err
		}
		s, err := lines[0].open(address)
		if err == nil && address == ours {
			err = deniedBy("rule", lines[0].say(s, 0, forbidden))
		}
		if err == nil {
			err = errors.Join(s.burst(lines), s.burst(lines), s.burst(lines)) // Node compiles what runs often
		}
		if err != nil {
			return nil, err
		}
		single, burst = append(single, func() error { return lines[0].echo(s) }), append(burst, func() error { return s.burst(lines) })
	}
	rate, err := bursts.medians(time.Second, burst...) // first, since a server closes lines that are left idle
	if err != nil {
		return nil, err
	}
	call, err := singles.medians(time.Microsecond, single...)
	if err != nil {
		return nil, err
	}
	return []row{{"", call[0], call[1], "µs", 0}, {"16 callers", burstCalls / rate[0], burstCalls / rate[1], perSecond, 0}}, nil
}

// oneRule is the rule of a governed call.
var oneRule = object{"name": "rule", "when": fmt.Sprintf("input.text == %q", forbidden)}

// deniedBy checks that a call failed as the hook's denial, and so that the hook is in force.
func deniedBy(hook string, err error) error {
	if want := fmt.Sprintf("denied by hook %q", hook); !strings.Contains(strings.ReplaceAll(fmt.Sprint(err), `\"`, `"`), want) {
		return fmt.Errorf("got the error %q, want %s", fmt.Sprint(err), want)
	}
	return nil
}
