package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/ident"
)

// callsPage loads the first page of the console's Calls over a long log, and over a short one.
// All the calls are recent, and so count for its chart.
var callsPage = benchmark{name: "calls", measure: func(l *lab) ([]row, error) {
	long, err := l.consoleOver(500_000)
	if err != nil {
		return nil, err
	}
	short, err := l.consoleOver(10_000)
	if err != nil {
		return nil, err
	}
	times, err := turns{rounds: 15, times: 3}.medians(time.Millisecond, long, short)
	if err != nil {
		return nil, err
	}
	return []row{{"", times[0], times[1], "ms", 2}}, nil
}}

// consoleOver starts `basisd dev` on a log of n calls, and returns a step that loads the page.
func (l *lab) consoleOver(n int) (step, error) {
	data := filepath.Join(l.home, fmt.Sprint("data", n))
	if err := logCalls(audit.Dir(data), n); err != nil {
		return nil, err
	}
	server := l.basisd("dev", "--addr", "127.0.0.1:0", "--sandbox", "none")
	server.Env = append(server.Env, "BASIS_DATA_DIR="+data)
	address, err := l.listen(server)
	return func() error { return pageShows(address.String()+"calls", fmt.Sprintf("file-%d.go", n-1)) }, err
}

func logCalls(dir string, n int) error {
	w := audit.NewWriter(dir, 0)
	defer w.Close()
	for i := range n {
		c := audit.Call{
			ID: ident.New(), Time: time.Now(), Workspace: "/src/shop", Agent: "bench", Tool: "read_file", Decision: "allow",
			Input:  fmt.Appendf(nil, `{"path":"file-%d.go"}`, i),
			Ending: audit.Ending{Steps: []audit.Step{{By: "guard", Event: "pre_tool_use", Decision: "allow"}}},
		}
		if err := errors.Join(w.Begin(c), w.End(c.ID, c.Time, audit.Ending{Outcome: "ok"})); err != nil {
			return err
		}
	}
	return nil
}

func pageShows(url, text string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err == nil && !strings.Contains(string(page), text) {
		err = fmt.Errorf("%s (%s) does not show %s", url, response.Status, text)
	}
	return err
}
