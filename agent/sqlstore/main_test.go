package sqlstore_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/sqlstore"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/pgtest"
)

// Only this file and the tests of lock files know the kind of database.

// place returns where a new store can be.
// postgres is set under the tag cluster, which runs the same tests there.
var postgres *pgtest.Shared

func place(t *testing.T) string {
	if postgres != nil {
		return postgres.Database(t)
	}
	return filepath.Join(t.TempDir(), "basisd.db")
}

func onlyWithFileLocks(t *testing.T) {
	if postgres != nil {
		t.Skip("a lease takes its place")
	}
}

func open(t *testing.T, place string) *sqlstore.Store {
	t.Helper()
	s, err := sqlstore.Open(t.Context(), place)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func TestMain(m *testing.M) {
	testkit.Roles["driver"] = func() {
		if err := playDriver(context.Background(), os.Args[1], os.Args[2]); err != nil {
			fmt.Println(err)
		}
	}
	if postgres != nil {
		defer postgres.Close()
	}
	testkit.Main(m)
}

// playDriver appends a run's start and its usage for each byte of its input, and prints the Seq that it has reached.
func playDriver(ctx context.Context, place, id string) error {
	s, err := sqlstore.Open(ctx, place)
	if err != nil {
		return err
	}
	d, err := s.Drive(ctx, id)
	if err != nil {
		return err
	}
	defer d.Release()
	c, err := s.Get(ctx, id)
	for in, seq := bufio.NewReader(os.Stdin), c.Seq; err == nil; seq += 2 {
		if _, end := in.ReadByte(); end != nil {
			break
		}
		if err = d.Append(ctx, started(seq+1, "go"), used(seq+2)); err == nil {
			fmt.Println(seq + 2)
		}
	}
	return err
}

// process is a driver in a process of its own.
type process struct {
	cmd *exec.Cmd
	in  io.Writer
	out *bufio.Scanner
}

func startDriver(t *testing.T, place, id string) process {
	t.Helper()
	argv := testkit.Command("driver", place, id)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	p := process{cmd, in, bufio.NewScanner(out)}
	t.Cleanup(p.kill)
	return p
}

// ask sends a byte, and returns the next line.
func (p process) ask() string {
	_, _ = p.in.Write([]byte{0}) // one that has exited has said why
	p.out.Scan()
	return p.out.Text()
}

func (p process) kill() { _, _ = p.cmd.Process.Kill(), p.cmd.Wait() }

var must = testkit.Must

func create(t *testing.T, s *sqlstore.Store, id string) {
	t.Helper()
	must(t, s.Create(t.Context(), agent.Conversation{ID: id, Workspace: "/repo"}))
}

func drive(t *testing.T, s *sqlstore.Store, id string) agent.Driver {
	t.Helper()
	d, err := s.Drive(t.Context(), id)
	must(t, err)
	t.Cleanup(d.Release)
	return d
}

func get(t *testing.T, s *sqlstore.Store, id string) agent.Conversation {
	t.Helper()
	c, err := s.Get(t.Context(), id)
	must(t, err)
	return c
}

func events(t *testing.T, s *sqlstore.Store, id string) []agent.Event {
	t.Helper()
	all, err := s.Events(t.Context(), id, 0, 1<<30)
	must(t, err)
	return all
}

func at(seq int64) time.Time { return time.Unix(4e9+seq, 0).UTC() }

func started(seq int64, prompt string) agent.Event {
	return agent.Event{Seq: seq, Time: at(seq), Type: agent.RunStarted, Header: &agent.Header{Model: "m"}, Text: prompt}
}

func used(seq int64) agent.Event {
	return agent.Event{Seq: seq, Time: at(seq), Type: agent.UsageReported,
		Usage: &model.Usage{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 1 << 32}}
}

func finished(seq int64) agent.Event {
	return agent.Event{Seq: seq, Time: at(seq), Type: agent.RunFinished, Status: agent.OK}
}
