package main

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/plugins"
	"github.com/basisd/basisd/plugins/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, main) }

func TestThePlanLastsBetweenCalls(t *testing.T) {
	p := plugintest.Start(t, plugins.Plugin{Config: []byte(`{"max_open": 2}`)})
	p.Call("todo_add", addInput{Steps: []string{"write", "test"}})
	if r := p.Call("todo_add", `{"steps": ["ship"]}`); !r.IsError || !strings.Contains(r.Text(), "finish some first") {
		t.Errorf("a third open step: %s", r.Text())
	}
	if r := p.Call("todo_done", `{"step": "first"}`); !r.IsError {
		t.Errorf("a step that is no number: %s", r.Text())
	}
	p.Call("todo_done", `{"step": 1}`)
	if got, want := p.Call("todo_list", nil).Text(), "1. [x] write\n2. [ ] test\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
