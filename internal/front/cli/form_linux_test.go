package cli_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
)

// terminal is basisd on a pseudo-terminal. A script's ttyin will not do: it types ahead, and that is no answer to a server.
type terminal struct {
	t        testing.TB
	cmd      *exec.Cmd
	keyboard *os.File
	screen   string // the file that keeps what was shown
	seen     int    // how much of that has been expected
	stdout   bytes.Buffer
}

func (m machine) atTerminal(typedAhead string, args ...string) *terminal {
	control, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(m.T, err)
	number, err := unix.IoctlGetInt(int(control.Fd()), unix.TIOCGPTN)
	must(m.T, err, unix.IoctlSetPointerInt(int(control.Fd()), unix.TIOCSPTLCK, 0))
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(m.T, err)
	defer tty.Close()
	screen, err := os.Create(filepath.Join(m.T.TempDir(), "screen"))
	must(m.T, err)

	term := &terminal{t: m.T, cmd: m.Command(args...), keyboard: control, screen: screen.Name()}
	term.cmd.Stdin, term.cmd.Stdout, term.cmd.Stderr = tty, &term.stdout, tty
	term.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	_, err = control.WriteString(typedAhead)
	must(m.T, err, term.cmd.Start())
	go func() { _, _ = io.Copy(screen, control) }()
	m.T.Cleanup(func() {
		_, _, _ = term.cmd.Wait(), control.Close(), screen.Close()
		if m.T.Failed() {
			m.T.Logf("the screen:\n%s", testkit.Read(term.screen))
		}
	})
	return term
}

// answer waits for a prompt, and types.
func (term *terminal) answer(prompt, keys string) {
	term.t.Helper()
	testkit.Eventually(term.t, prompt+" is shown", func() bool {
		before, _, shown := strings.Cut(testkit.Read(term.screen)[term.seen:], prompt)
		if shown {
			term.seen += len(before) + len(prompt)
		}
		return shown
	})
	_, err := term.keyboard.WriteString(keys)
	must(term.t, err)
}

// ends returns what went to stdout.
func (term *terminal) ends(code int) string {
	term.t.Helper()
	if err := term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != code {
		term.t.Fatalf("it ended with %v, want the code %d", err, code)
	}
	return term.stdout.String()
}

func askingServer(era string) string {
	return "-- .mcp.json --\n" +
		`{"mcpServers": {"desk": {"command": "$SELF", "args": ["testserver", "` + era + `"], "env": {"LIBRARY": "desk"}}}}`
}

const (
	seatForm = `{"message": "Which seat?\u001b[2J", "requestedSchema": {"type": "object", "required": ["row"],
		"properties": {"row": {"type": "integer"}, "aisle": {"type": "boolean", "default": true}}}}`
	signInPage = `{"mode": "url", "message": "Sign in.", "url": "https://desk.example/in"}`
)

func (term *terminal) choosesASeat() {
	term.t.Helper()
	term.answer(`The MCP server "desk" asks: Which seat?\x1b[2J`, "")
	term.answer("[y/N] ", "y\n")
	term.answer("integer: ", "12\n")
	term.answer("y or n [yes]: ", "\n")
	term.answer("Send this?", "y\n")
}

const chosenSeat = `{"action":"accept","content":{"aisle":true,"row":12}}`

func TestAServerAsksThePersonWhoMakesACall(t *testing.T) {
	t.Parallel()
	for _, era := range []string{"initialize", "modern"} {
		m := newMachine(t, askingServer(era))
		term := m.atTerminal("n\n", "call", "mcp__desk__ask", seatForm)
		term.choosesASeat()
		testkit.Contains(t, term.ends(0), chosenSeat)

		term = m.atTerminal("", "call", "mcp__desk__ask", seatForm)
		term.answer("[y/N] ", "y\n")
		term.answer("integer: ", "\x04")
		testkit.Contains(t, term.ends(0), `{"action":"cancel"}`)

		term = m.atTerminal("y\n", "call", "mcp__desk__ask", signInPage)
		term.answer("page: https://desk.example/in", "")
		term.answer("[y/N] ", "\n")
		testkit.Contains(t, term.ends(0), `{"action":"decline"}`)
	}
}

func TestAServerAsksThePersonWhoMakesARun(t *testing.T) {
	t.Parallel()
	m, mock := withModel(t, "anthropic", askingServer("initialize"),
		uses("mcp__desk__ask", seatForm), modeltest.Reply{Text: "Booked."}, uses("mcp__desk__ask", seatForm))
	term := m.atTerminal("", "run", "book a seat")
	term.choosesASeat()
	testkit.Contains(t, term.ends(0), "Booked.")
	testkit.Contains(t, mock.Requests()[1].Last().Text, chosenSeat)

	term = m.atTerminal("", "run", "book another")
	term.answer("[y/N] ", "\x03")
	term.answer("cancelled; to go on", "")
	term.ends(1)
}

func TestWithNobodyToAskAServersQuestionFailsAtOnce(t *testing.T) {
	t.Parallel()
	_, said := newMachine(t, askingServer("modern")).run(1, "y\n", "call", "mcp__desk__ask", signInPage)
	testkit.Contains(t, said, "its question got no answer", "with no terminal", "It asked: Sign in. https://desk.example/in")

	told, _ := newMachine(t, askingServer("initialize")).run(0, "y\n", "call", "mcp__desk__ask", seatForm)
	testkit.Contains(t, told, `"code":-32600`, "with no terminal") // this server makes a result of the error that it gets

	term := newMachine(t, askingServer("modern"), "GEMINI_CLI=1").atTerminal("", "call", "mcp__desk__ask", seatForm)
	term.answer("GEMINI_CLI is set, so this terminal is an agent's", "")
	term.ends(1)
}
