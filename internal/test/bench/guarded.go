package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"

	"google.golang.org/grpc"
)

// residentsWord is the text that the resident hook denies.
const residentsWord = "--not-this"

// guardedPlugin is a plugin's tool under a rule and a resident hook, against a bare server that calls the same plugin.
var guardedPlugin = benchmark{
	name:  "guarded",
	roles: map[string]func() error{"resident-hook": serveResidentHook, "tuned-plugin": serveTunedPlugin},
	measure: func(l *lab) ([]row, error) {
		resident := object{"name": "resident", "command": []string{l.self, "resident-hook"}, "resident": true}
		if err := errors.Join(l.declareEchoPlugin(), l.declare("hooks", []object{oneRule, resident})); err != nil {
			return nil, err
		}
		rows, err := overStdio(l, "bare-plugin", 1.6, map[string]string{"rule": forbidden, "resident": residentsWord})
		if err != nil {
			return nil, err
		}
		tuned, err := overStdio(l, "tuned-plugin", 0, nil)
		if err != nil {
			return nil, err
		}
		tuned[0].Name = "tuned floor"
		return append(rows, tuned[0]), nil
	},
}

// serveTunedPlugin fixes gRPC's windows as basisd does, which shows what the policy costs once that gain is shared.
func serveTunedPlugin() error {
	return serveBarePlugin(grpc.WithStaticStreamWindowSize(1<<20), grpc.WithStaticConnWindowSize(1<<20))
}

func serveResidentHook() error {
	requests, answers := bufio.NewScanner(os.Stdin), json.NewEncoder(os.Stdout)
	for requests.Scan() {
		var request struct {
			ID    string
			Input struct{ Text string }
		}
		if err := json.Unmarshal(requests.Bytes(), &request); err != nil {
			return err
		}
		answer := struct {
			ID       string `json:"id"`
			Decision string `json:"decision"`
		}{request.ID, "allow"}
		if request.Input.Text == residentsWord {
			answer.Decision = "deny"
		}
		if err := answers.Encode(answer); err != nil {
			return err
		}
	}
	return requests.Err()
}
