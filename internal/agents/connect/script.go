package connect

import (
	"errors"
	"fmt"
	"strings"

	"github.com/basisd/basisd/internal/agents"
)

// hookScript is our hook for an agent that loads code. It is the whole of its file.
type hookScript struct {
	*agents.Agent
	mode mode
}

// scriptMark starts every such file, of whichever release.
const scriptMark = "// Written by `basisd connect`"

func (h hookScript) text() string {
	options := fmt.Sprintf("{ optional: %t, standby: %t }", h.mode >= optional, h.mode == standby)
	return strings.Replace(h.Settings.Script, "{ optional: false, standby: false }", options, 1)
}

func (h hookScript) add(text string) (string, error) {
	switch {
	case strings.ReplaceAll(text, "\r\n", "\n") == h.text(): // git may have changed its line ends
		return text, nil
	case strings.TrimSpace(text) != "" && !strings.HasPrefix(text, scriptMark):
		return "", errors.New("basisd did not write this file: rename it")
	}
	return h.text(), nil
}

func (hookScript) remove(text string) (string, error) {
	if strings.HasPrefix(text, scriptMark) {
		return "", nil
	}
	return text, nil
}
