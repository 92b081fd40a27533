package mcpserver_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/rogpeppe/go-internal/txtar"
)

func TestTranscripts(t *testing.T) {
	forEach(t, "testdata/*.txtar", func(t *testing.T, archive string) {
		onEveryWire(t, func(t *testing.T, w wire) { play(t, archive, w.connect) })
	})
}

func TestStdioTranscripts(t *testing.T) {
	forEach(t, "testdata/stdio/*.txtar", func(t *testing.T, archive string) { play(t, archive, pipeTo) })
}

func forEach(t *testing.T, glob string, test func(*testing.T, string)) {
	paths, _ := filepath.Glob(glob)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", glob)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) { test(t, testkit.Read(path)) })
	}
}

// play runs a transcript: a conversation in these lines, and then the workspace's files.
//
//	-> JSON         the client sends this, adding what its wire requires
//	=> TEXT         the client sends exactly this line
//	<- PATTERN      the server's next message; see expectJSON
//	log PATTERN     the audit log's latest call
//	file NAME TEXT  a file of the workspace contains this
func play(t *testing.T, archive string, connect func(*testing.T, *host.Workspace) *client) {
	s := newSite(t)
	w := s.started(archive)
	c := connect(t, w)
	for line := range strings.Lines(string(txtar.Parse([]byte(archive)).Comment)) {
		switch verb, rest, _ := strings.Cut(strings.TrimSpace(line), " "); verb {
		case "", "#":
		case "->":
			c.send(rest)
		case "=>":
			c.writeLine(rest)
		case "<-":
			c.expect(rest)
		case "log":
			expectJSON(t, s.lastLogged(), rest)
		case "file":
			name, text, _ := strings.Cut(rest, " ")
			testkit.Contains(t, testkit.Read(w.Root(), name), text)
		default:
			t.Fatalf("cannot play %q", line)
		}
	}
	if !c.http {
		c.expectEnd()
	}
}
