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

// bridgedCall is a governed call, HTTP in and stdio out, against a gateway with no policy in front of the same server.
var bridgedCall = benchmark{
	name:  "gateway",
	roles: map[string]func() error{"gateway-offline": printSupergatewayRows},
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

func printSupergatewayRows() error {
	rows, err := benchmark{measure: againstSupergateway}.run(context.Background())
	return cmp.Or(err, json.NewEncoder(os.Stdout).Encode(rows))
}

func againstSupergateway(l *lab) ([]row, error) {
	address := &url.URL{Host: "127.0.0.1:8000", Path: "/mcp"}
	peer := l.command("supergateway", "--stdio", fmt.Sprintf("exec %q bare-echo", l.self), "--outputTransport", "streamableHttp",
		"--stateful", "--port", address.Port(), "--logLevel", "none")
	if _, err := peer.StdinPipe(); err != nil { // it exits when its input ends
		return nil, err
	}
	if err := l.start(peer); err != nil {
		return nil, err
	}
	for _, err := l.dial(address, 1); err != nil && l.ctx.Err() == nil; _, err = l.dial(address, 1) {
		time.Sleep(100 * time.Millisecond)
	}
	basisd, rows, err := race(l, address)
	if err != nil {
		return nil, err
	}
	ours, oursErr := residentKiB(basisd)
	theirs, theirsErr := residentKiB(peer)
	rows[0].Target, rows[1].Target = 0.6, 3
	return append(rows, row{"memory", ours / 1024, theirs / 1024, "MiB", 1.0 / 3}), errors.Join(oursErr, theirsErr)
}

func againstURL(l *lab, other string) ([]row, error) {
	address, err := url.Parse(other)
	if err != nil || address.Scheme != "http" || address.Port() == "" {
		return nil, errors.New("GATEWAY must have the form http://HOST:PORT/PATH, or http://:TOKEN@HOST:PORT/PATH")
	}
	_, rows, err := race(l, address)
	return rows, err
}

// race starts basisd as a governed bridge, and times it and a peer: one call at a time, then in bursts.
func race(l *lab, peer *url.URL) (*exec.Cmd, []row, error) {
	servers := object{"mcpServers": object{"bare": object{"command": l.self, "args": []string{"bare-echo"}}}}
	if err := os.WriteFile(filepath.Join(l.home, ".mcp.json"), rawjson.Must(servers), 0o644); err != nil {
		return nil, nil, err
	}
	if err := l.declare("hooks", []object{oneRule}); err != nil {
		return nil, nil, err
	}
	basisd := l.basisd("mcp", "--http", "127.0.0.1:0")
	ours, err := l.listen(basisd)
	if err != nil {
		return nil, nil, err
	}
	var single, burst []step
	for _, address := range []*url.URL{ours, peer} {
		lines, err := l.dial(address, callers)
		if err != nil {
			return nil, nil, err
		}
		s, err := lines[0].open(address)
		if err == nil && address == ours {
			err = deniedBy("rule", lines[0].say(s, 0, forbidden))
		}
		if err == nil {
			err = errors.Join(s.burst(lines), s.burst(lines), s.burst(lines)) // Node compiles what runs often
		}
		if err != nil {
			return nil, nil, err
		}
		single, burst = append(single, func() error { return lines[0].echo(s) }), append(burst, func() error { return s.burst(lines) })
	}
	rate, err := bursts.medians(time.Second, burst...) // first, since a server closes lines that are left idle
	if err != nil {
		return nil, nil, err
	}
	call, err := singles.medians(time.Microsecond, single...)
	if err != nil {
		return nil, nil, err
	}
	return basisd, []row{{"", call[0], call[1], "µs", 0}, {"16 callers", burstCalls / rate[0], burstCalls / rate[1], perSecond, 0}}, nil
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
