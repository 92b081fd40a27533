package faults

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"
)

// dataServer is a running `basisd dev` or `serve`, seen by the holder of a key.
type dataServer struct {
	*exec.Cmd
	t        *testing.T
	url, key string
	said     string // before it listened
}

var dataServerFlags = []string{"--addr", "127.0.0.1:0", "--sandbox", "none"}

// startDataServer starts a command that has dataServerFlags, and waits until it listens.
func startDataServer(t *testing.T, cmd *exec.Cmd, key string) dataServer {
	t.Helper()
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	s, said := dataServer{Cmd: cmd, t: t, key: key}, ""
	t.Cleanup(s.kill)
	for lines := bufio.NewScanner(stderr); lines.Scan(); said += lines.Text() + "\n" {
		if url, ok := strings.CutPrefix(lines.Text(), "Serving at "); ok {
			s.url, s.said = strings.TrimSuffix(url, "/"), said
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			if strings.Contains(said, "[ERROR]") {
				t.Errorf("the server started with:\n%s", said)
			}
			return s
		}
	}
	t.Fatalf("the server did not start:\n%s", said)
	return s
}

func (s dataServer) kill() { _, _ = s.Process.Kill(), s.Wait() }

func (s dataServer) open(method, path, body string) (*http.Response, error) {
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Authorization", "Bearer "+s.key)
	return http.DefaultClient.Do(r)
}

// ask gives the status 0 if the server did not answer in full.
func (s dataServer) ask(method, path, body string) (status int, text string) {
	response, err := s.open(method, path, body)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(data)
}

// expect is ask for a request that must be answered with this status.
func (s dataServer) expect(status int, method, path, body string) string {
	s.t.Helper()
	got, text := s.ask(method, path, body)
	if got != status {
		s.t.Fatalf("%s %s: %d %s, want %d", method, path, got, text, status)
	}
	return text
}

// converse sends a message, and returns the session's events once the run has ended.
func (s dataServer) converse(session, text string) string {
	s.t.Helper()
	run := jsonField(s.expect(202, "POST", session+"/messages", fmt.Sprintf(`{"text": %q}`, text)), "run_id")
	if !s.follow(session, run, func(string) {}) {
		s.t.Fatalf("the stream of %s broke off", session)
	}
	return s.expect(200, "GET", session+"/events", "")
}

// follow hears a session's events from the first, and reports whether it got to the end of a run.
func (s dataServer) follow(session, run string, hear func(event string)) bool {
	response, err := s.open("GET", session+"/stream", "")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return false
		}
		if event, ok := strings.CutPrefix(strings.TrimSpace(line), "data: "); ok {
			if hear(event); jsonField(event, "type") == "run_finished" && jsonField(event, "run_id") == run {
				return true
			}
		}
	}
}

// jsonField returns one of an object's strings, or "".
func jsonField(object, key string) string {
	var fields map[string]any
	_ = json.Unmarshal([]byte(object), &fields)
	text, _ := fields[key].(string)
	return text
}
