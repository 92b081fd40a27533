// Package pgtest starts a PostgreSQL of its own for tests and benchmarks: in a temporary folder, on a free port, and never as root.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/basisd/basisd/internal/text/ident"
	"github.com/jackc/pgx/v5"
)

const nobody = 65534

// Server is a running PostgreSQL.
type Server struct {
	bin, dir, port string
	process        *exec.Cmd
}

// Start makes a cluster from Debian's programs, and starts it.
func Start() (*Server, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		return nil, errors.New("PostgreSQL is not installed: apt-get install postgresql")
	}
	dir, err := os.MkdirTemp("/tmp", "pgtest") // TMPDIR may be closed to another user
	if err == nil && os.Geteuid() == 0 {
		err = os.Chown(dir, nobody, nobody)
	}
	if err != nil {
		return nil, err
	}
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	s := &Server{bin: filepath.Dir(found[len(found)-1]), dir: dir}
	_, s.port, _ = net.SplitHostPort(probe.Addr().String())
	initdb := s.command("initdb", "-D", "data", "-U", "basisd", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w: %s", err, out)
	}
	return s, errors.Join(probe.Close(), s.Resume())
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.Env = s.dir, []string{}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// Resume starts the server again, and waits until it answers.
func (s *Server) Resume() (err error) {
	s.process = s.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", s.port, "-k", "",
		"-c", "max_connections=300", "-c", "shared_preload_libraries=pg_stat_statements")
	if err := s.process.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err = Query(s.url("postgres"), "SELECT 1", new(int)); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// Crash stops the server without a checkpoint, and drops its clients.
func (s *Server) Crash() {
	_ = s.process.Process.Signal(syscall.SIGQUIT)
	_ = s.process.Wait()
}

// Close ends the server, and removes its files.
func (s *Server) Close() {
	s.Crash()
	_ = os.RemoveAll(s.dir)
}

func (s *Server) url(name string) string {
	return "postgres://basisd@127.0.0.1:" + s.port + "/" + name + "?sslmode=disable"
}

// Database makes an empty one, and returns its URL.
func (s *Server) Database() (string, error) {
	name := "db" + ident.New()
	return s.url(name), Query(s.url("postgres"), "CREATE DATABASE "+name)
}

// Query runs one statement, and scans its one row if there is somewhere to put it.
func Query(url, statement string, into ...any) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx) //nolint:errcheck // the statement is done
	if len(into) > 0 {
		return conn.QueryRow(ctx, statement).Scan(into...)
	}
	_, err = conn.Exec(ctx, statement)
	return err
}
