package faults

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/basisd/basisd/internal/test/testkit"
)

// launch starts basisd, and has it stop, with its children, when the test ends.
func (r *guardRig) launch(cmd *exec.Cmd) {
	cmd.Stderr = r.log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Minute
	must(r.T, cmd.Start())
	r.T.Cleanup(func() { _ = cmd.Wait() })
}

// converse starts a basisd that speaks JSON-RPC on stdio.
func (r *guardRig) converse(args ...string) *linePeer {
	cmd := r.Command(args...)
	in, err := cmd.StdinPipe()
	must(r.T, err)
	out, err := cmd.StdoutPipe()
	must(r.T, err)
	r.launch(cmd)
	return newLinePeer(io.TeeReader(out, r), in)
}

var listeningAt = regexp.MustCompile(`Serving.* at (http://127\.0\.0\.1:\d+)/`)

// listen starts a basisd that serves HTTP, and returns its address.
func (r *guardRig) listen(args ...string) string {
	r.launch(r.Command(args...))
	testkit.Eventually(r.T, "the server listens", func() bool { return listeningAt.MatchString(r.logged()) })
	return listeningAt.FindStringSubmatch(r.logged())[1]
}

// startDev refuses approvals, since the server would otherwise wait for a person.
func (r *guardRig) startDev() string {
	return r.listen("dev", "--addr", "127.0.0.1:0", "--approve", "never")
}

func (r *guardRig) fetch(method, address, body string, headers ...string) string {
	request, err := http.NewRequestWithContext(r.T.Context(), method, address, strings.NewReader(body))
	must(r.T, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	must(r.T, err)
	defer response.Body.Close()
	text, err := io.ReadAll(io.TeeReader(response.Body, r))
	if err != nil || response.StatusCode >= 300 {
		r.T.Fatalf("%s %s: %s %.500s %v", method, address, response.Status, text, err)
	}
	return string(text)
}

// poll fetches a page until done likes it. Its limit is only there to end a test that has failed.
func (r *guardRig) poll(address string, done func(page string) bool) {
	deadline := time.Now().Add(5 * time.Minute)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 300*time.Millisecond) {
		time.Sleep(pause)
		if page := r.fetch("GET", address, ""); done(page) {
			return
		} else if time.Now().After(deadline) {
			r.T.Fatalf("gave up waiting on %s: %.2000s", address, page)
		}
	}
}

// guardedSession is a session on a copy of the rig's workspace.
type guardedSession struct {
	server, url string
	ID          string `json:"session_id"`
	MCPURL      string `json:"mcp_url"`
	MCPToken    string `json:"mcp_token"`
}

func (r *guardRig) hostSession() (s guardedSession) {
	s.server = r.startDev()
	sessions := s.server + "/v1/tenants/dev/sessions"
	must(r.T, json.Unmarshal([]byte(r.fetch("POST", sessions, fmt.Sprintf(`{"workspace":%q}`, r.Dir))), &s))
	s.url = sessions + "/" + s.ID
	return s
}

func callByToolRoute(r *guardRig, calls []*guardCall) {
	s := r.hostSession()
	for _, c := range calls {
		var report struct{ Outcome, Output string }
		must(r.T, json.Unmarshal([]byte(r.fetch("POST", s.url+"/tools/"+c.tool, c.input())), &report))
		c.failed, c.text = report.Outcome != "ok", report.Output
	}
}

func callBySessionMCP(r *guardRig, calls []*guardCall) {
	s := r.hostSession()
	callByMCP(r, &httpPeer{url: s.MCPURL, token: s.MCPToken, seen: r}, calls)
}

var (
	consoleTrial  = regexp.MustCompile(`(?s)<article class="card trial".*?</article>`)
	consoleMarkup = regexp.MustCompile(`<[^>]*>`)
)

// callByConsole fills in the form that tries a tool, in the workspace itself or in a session.
func callByConsole(r *guardRig, calls []*guardCall) {
	var s guardedSession
	if r.traits&callerInPlace != 0 {
		s.server = r.startDev()
	} else {
		s = r.hostSession()
	}
	for _, c := range calls {
		page := s.server + "/tools?" + url.Values{"session": {s.ID}, "tool": {c.tool}}.Encode()
		r.fetch("POST", page, "string:mark="+c.mark, "Content-Type", "application/x-www-form-urlencoded", "Basisd-Console", "1")
		r.poll(page, func(page string) bool {
			if strings.Contains(page, "There is no tool") { // then the call has no card, and shows only in the log
				for _, record := range r.records()[c.mark] {
					c.failed, c.text = record.Outcome != "ok", record.Reason
					return record.Outcome != "running"
				}
				return false
			}
			card := consoleTrial.FindString(page)
			c.text = strings.TrimSpace(html.UnescapeString(consoleMarkup.ReplaceAllString(card, " ")))
			c.failed = !strings.HasPrefix(c.text, "ok ")
			return strings.Contains(card, c.mark) && !strings.Contains(card, "/tools/cancel")
		})
	}
}
