package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/plugins"
	"github.com/basisd/basisd/plugins/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, main) }

func TestOutline(t *testing.T) {
	p := plugintest.Start(t, plugins.Plugin{})
	source := "package a\ntype T struct{}\nfunc (*T) M() { type local int }\n"
	if err := os.WriteFile(filepath.Join(p.Workspace.Root(), "a.go"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	want := `{"symbols":[{"name":"T","kind":"type","at":"a.go:2"},{"name":"(*T).M","kind":"method","at":"a.go:3"}]}`
	if got := string(p.Call("go_outline", input{Dir: "./"}).Structured); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if r := p.Call("go_outline", input{Dir: ".."}); !r.IsError {
		t.Errorf("it left the workspace: %s", r.Text())
	}
}
