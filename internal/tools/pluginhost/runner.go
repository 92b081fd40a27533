package pluginhost

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/plugins/proto"
	"github.com/hashicorp/go-plugin"
)

// runnerName is what go-plugin names the logger of the plugin's stderr.
const runnerName = "plugin"

// runner lets go-plugin drive a process that package child starts. Left to
// itself, go-plugin would hand the plugin our stdin and leave it behind when we die.
type runner struct {
	command   child.Command
	socketDir string
	listenDir string // where the plugin makes its socket: socketDir, or a folder in it
	process   *child.Service
	cancelled context.Context // ends a start that is no longer wanted
	firstLine string
	stderr    io.Reader
}

// shareFolder gives a confined plugin a folder for its socket, inside the one that only we can write.
func (r *runner) shareFolder() error {
	dir, err := filepath.EvalSymlinks(r.socketDir)
	if err != nil {
		return err
	}
	r.listenDir = filepath.Join(dir, "p")
	const variable = plugin.EnvUnixSocketDir + "="
	env := slices.DeleteFunc(r.command.Env, func(pair string) bool { return strings.HasPrefix(pair, variable) })
	r.command.Env, r.command.Shared = append(env, variable+r.listenDir), []string{r.listenDir}
	return os.Mkdir(r.listenDir, 0o700)
}

func (r *runner) Start(context.Context) (err error) {
	stderr, log := io.Pipe()
	if r.process, err = child.StartService(r.command, log); err != nil {
		return err
	}
	r.stderr = stderr
	_ = r.process.Stdin.Close()
	go func() {
		select {
		case <-r.cancelled.Done():
			r.process.Stop()
		case <-r.process.Exited():
		}
		<-r.process.Logged()
		_ = log.Close()
	}()
	return nil
}

// Stdout carries the handshake line. Whatever follows it is read and dropped,
// so that a plugin which prints never blocks.
func (r *runner) Stdout() io.ReadCloser {
	handshake, w := io.Pipe()
	go func() {
		out := bufio.NewReader(r.process.Output)
		line, err := out.ReadSlice('\n')
		r.firstLine = strings.TrimSpace(string(line))
		if _, _ = w.Write(line); errors.Is(err, bufio.ErrBufferFull) {
			_, _ = w.Write([]byte("\n"))
		}
		_, _ = io.Copy(io.Discard, out)
		_ = w.Close()
	}()
	return handshake
}

// Stderr carries the plugin's log, less the secrets that we gave it.
func (r *runner) Stderr() io.ReadCloser { return defused(r.stderr) }

func (r *runner) Wait(context.Context) error {
	<-r.process.Exited()
	return nil // the Client reports an unexpected end, with its cause
}

func (r *runner) Kill(context.Context) error {
	r.process.Stop()
	return nil
}

func (r *runner) ID() string {
	if r.process == nil {
		return ""
	}
	return strconv.Itoa(r.process.PID())
}

func (r *runner) Name() string                    { return runnerName }
func (r *runner) Diagnose(context.Context) string { return "" }

// PluginToHost vets the address that the plugin printed, which go-plugin would dial whatever it was.
func (r *runner) PluginToHost(network, address string) (string, string, error) {
	refusal := errors.New("it must listen on a Unix socket in the folder that PLUGIN_UNIX_SOCKET_DIR names")
	if network != "unix" || address != filepath.Join(r.listenDir, filepath.Base(address)) {
		return "", "", refusal
	}
	if r.listenDir != r.socketDir { // out of its reach, or it could swap the socket for a link to another
		moved := filepath.Join(r.socketDir, "socket")
		if os.Rename(address, moved) != nil {
			return "", "", refusal
		}
		address = moved
	}
	if info, err := os.Lstat(address); err != nil || info.Mode().Type() != os.ModeSocket {
		return "", "", refusal
	}
	return network, address, nil
}

func (r *runner) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// explain words a failed handshake, once the process has ended and its output is read.
func (r *runner) explain(err error) error {
	message := err.Error()
	switch {
	case r.process == nil:
		return err
	case strings.Contains(message, "timeout while waiting"):
		message = fmt.Sprintf("it did not complete the handshake within %s: is it a basisd plugin?", startTimeout)
	case r.firstLine == "":
		message = "it " + r.process.Ending() + " before the handshake"
	case strings.Contains(message, "Unrecognized remote plugin message"):
		message = fmt.Sprintf("it printed %.200q where the handshake belongs: a plugin must log to stderr",
			r.command.Secrets.Hide(r.firstLine))
	case strings.Contains(message, "incompatible API version"):
		message = fmt.Sprintf("it speaks version %s of the plugin protocol, and this basisd speaks %d: update the older one",
			strings.Split(r.firstLine, "|")[1], proto.Version)
	}
	return errors.New(r.command.Secrets.Hide(message) + r.process.LastWords())
}
