package faults

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

var limitRepeat = regexp.MustCompile(`(?s)«(.*?)×(\d+)( MiB)?»`)

// inflate streams text, with «ab×3» written out as ababab, and «ab×3 MiB» repeated to that size.
func inflate(text string) io.Reader {
	m := limitRepeat.FindStringSubmatchIndex(text)
	if m == nil {
		return strings.NewReader(text)
	}
	unit := text[m[2]:m[3]]
	times, _ := strconv.Atoi(text[m[4]:m[5]])
	if m[6] >= 0 {
		times = times << 20 / len(unit)
	}
	each := max(1, 64<<10/len(unit))
	parts, block := []io.Reader{strings.NewReader(text[:m[0]] + strings.Repeat(unit, times%each))}, strings.Repeat(unit, each)
	for range times / each {
		parts = append(parts, strings.NewReader(block))
	}
	return io.MultiReader(append(parts, inflate(text[m[1]:]))...)
}

// byCommand runs basisd to its end.
func byCommand(stdin string, args ...string) limitTry {
	return func(r *limitRun) string {
		cmd := r.command(args...)
		cmd.Stdin = inflate(stdin)
		said, _ := cmd.CombinedOutput()
		return string(said)
	}
}

// byLine sends a stdio server one message, and checks that it answers the next.
func byLine(message string, args ...string) limitTry {
	return func(r *limitRun) string {
		cmd := r.command(args...)
		in, _ := cmd.StdinPipe()
		out, _ := cmd.StdoutPipe()
		var logged strings.Builder
		cmd.Stderr = &logged
		must(r.T, cmd.Start())
		lines := bufio.NewReader(out)
		ask := func(text string) string {
			_, _ = io.Copy(in, inflate(text+"\n"))
			for {
				if line, err := lines.ReadString('\n'); err != nil || !strings.Contains(line, `"method":"notifications/`) {
					return line
				}
			}
		}
		said := ask(message)
		next := map[string]string{"mcp": `"ping"`, "acp": `"initialize","params":{"protocolVersion":1}`}[args[0]]
		testkit.Contains(r.T, ask(`{"jsonrpc":"2.0","id":2,"method":`+next+`}`), `"id":2`, `"result"`)
		_ = in.Close()
		if err := cmd.Wait(); err != nil {
			r.T.Errorf("%v: %.1000s", err, &logged)
		}
		return said + logged.String()
	}
}

func byCall(name, input string) limitTry {
	return byLine(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+name+`","arguments":`+input+`}}`, "mcp", "--builtins")
}

// bySession makes a session on a copy of the workspace, and sends each "METHOD PATH BODY" to it. The last answer counts.
// "GROW FILE MIB" stands for a program in the copy, which would need a sandbox.
func bySession(requests ...string) limitTry {
	return func(r *limitRun) string {
		cmd := r.command("dev", "--addr", "127.0.0.1:0")
		logged, _ := cmd.StderrPipe()
		must(r.T, cmd.Start())
		base := ""
		for lines := bufio.NewScanner(logged); base == "" && lines.Scan(); {
			_, base, _ = strings.Cut(lines.Text(), "Serving at ")
		}
		ask := func(method, url, body string) string {
			request, err := http.NewRequestWithContext(r.T.Context(), method, url, inflate(body))
			must(r.T, err)
			request.Header.Set("Content-Type", "application/json")
			return limitAnswer(r.T, request)
		}
		sessions := base + "v1/tenants/dev/sessions"
		said := ask("POST", sessions, fmt.Sprintf(`{"workspace":%q}`, r.Dir))
		if id := regexp.MustCompile(`"session_id": ?"(.*?)"`).FindStringSubmatch(said); id != nil {
			for _, request := range requests {
				part := append(strings.SplitN(request, " ", 3), "")
				if part[0] == "GROW" {
					r.grow(id[1], part[1], part[2])
					continue
				}
				said = ask(part[0], sessions+"/"+id[1]+part[1], part[2])
			}
		}
		testkit.Contains(r.T, ask("GET", sessions, ""), "200 OK")
		must(r.T, cmd.Process.Signal(syscall.SIGTERM))
		_, _ = io.Copy(io.Discard, logged)
		must(r.T, cmd.Wait())
		return said
	}
}

func (r *limitRun) grow(session, name, mib string) {
	path := filepath.Join(r.Home, ".local/share/basisd/tenants/dev/work", session, name)
	size, _ := strconv.ParseInt(mib, 10, 64)
	must(r.T, cmp.Or(os.WriteFile(path, nil, 0o644), os.Truncate(path, size<<20)))
}

// limitAnswer reads while it writes. An http.Client may report the server's hanging up in place of its refusal.
func limitAnswer(t testing.TB, request *http.Request) string {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", request.URL.Host)
	must(t, err)
	defer conn.Close()
	go func() { _ = request.Write(conn) }()
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	must(t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + " " + string(body)
}

// with first writes n files, each with its number for the # in its name, and sparse from the end of its text up to size.
func (try limitTry) with(n int, name, text string, size int64) limitTry {
	return func(r *limitRun) string {
		for i := range n {
			path := filepath.Join(r.Dir, strings.ReplaceAll(name, "#", strconv.Itoa(i)))
			must(r.T, os.MkdirAll(filepath.Dir(path), 0o755))
			f, err := os.Create(path)
			must(r.T, err)
			written, err := io.Copy(f, inflate(text))
			must(r.T, cmp.Or(err, f.Truncate(max(size, written)), f.Close()))
		}
		return try(r)
	}
}

func (try limitTry) withFile(name, text string) limitTry { return try.with(1, name, text, 0) }

// withLinks first makes a chain of n links, which starts at "0".
func (try limitTry) withLinks(n int) limitTry {
	return func(r *limitRun) string {
		for i := range n {
			must(r.T, os.Symlink(strconv.Itoa(i+1), filepath.Join(r.Dir, strconv.Itoa(i))))
		}
		return try(r)
	}
}

// withServer first starts a server that streams this answer, as the model's endpoint and as ${SERVER}.
func (try limitTry) withServer(answer string) limitTry {
	return func(r *limitRun) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Method != http.MethodPost {
				http.NotFound(w, request)
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.Copy(w, inflate(answer))
		}))
		defer server.Close()
		r.Env = append(r.Env, "SERVER="+server.URL, "BASIS_BASE_URL="+server.URL, "BASIS_API_KEY=dummy", "BASIS_MODEL=m")
		return try(r)
	}
}
