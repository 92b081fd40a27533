//go:build agents && linux

package agents

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/basisd/basisd/internal/test/testkit"
)

// talk starts the agent, sends it some lines of JSON, and gives each line that it prints to hear, until that says that it is done.
func (u *user) talk(args []string, opening []object, hear func(line any, say func(object)) (done bool)) {
	cmd := u.command(u.bin(u.name), args...)
	stdin, err := cmd.StdinPipe()
	u.must(err)
	stdout, err := cmd.StdoutPipe()
	u.must(err)
	defer u.start(cmd)()
	say := func(line object) { fmt.Fprintln(stdin, encode(line)) }
	for _, line := range opening {
		say(line)
	}
	for lines := bufio.NewReader(stdout); ; {
		text, err := lines.ReadBytes('\n')
		u.must(err)
		u.Logf("%.700s", text)
		var line any
		if json.Unmarshal(text, &line) == nil && hear(line, say) {
			return
		}
	}
}

// overACP runs the prompt as an editor does, whose user allows everything.
func (u *user) overACP() {
	request := func(id int, method string, params object) object {
		return object{"jsonrpc": "2.0", "id": id, "method": method, "params": params}
	}
	u.talk(u.acp, []object{request(1, "initialize", object{"protocolVersion": 1, "clientCapabilities": object{}})},
		func(line any, say func(object)) bool {
			switch id, method := textAt(line, "id"), textAt(line, "method"); {
			case method == "session/request_permission":
				once := slices.Index(textsAt(line, "params", "options", "kind"), "allow_once")
				chosen := textsAt(line, "params", "options", "optionId")[once]
				say(object{"jsonrpc": "2.0", "id": at(line, "id")[0],
					"result": object{"outcome": object{"outcome": "selected", "optionId": chosen}}})
			case method != "":
			case id == "1":
				say(request(2, "session/new", object{"cwd": u.dir, "mcpServers": []any{}}))
			case id == "2":
				text := []object{{"type": "text", "text": prompt}}
				say(request(3, "session/prompt", object{"sessionId": textAt(line, "result", "sessionId"), "prompt": text}))
			default:
				return true
			}
			return false
		})
}

// terminal starts the agent in tmux, and returns a way to run tmux's commands on it.
func (u *user) terminal(args ...string) (tmux func(...string) string) {
	dir, err := os.MkdirTemp("", "tmux") // short enough for a socket
	u.must(err)
	tmux = func(args ...string) string { return u.run("tmux", append([]string{"-S", dir + "/socket"}, args...)...) }
	u.env = append(u.env, "LANG=C.UTF-8")
	pid := tmux(append([]string{"new-session", "-d", "-P", "-F", "#{pane_pid}", "-x", "200", "-y", "60", u.bin(u.name)}, args...)...)
	u.Cleanup(func() {
		u.Logf("the screen:\n%s", tmux("capture-pane", "-p"))
		group, _ := strconv.Atoi(strings.TrimSpace(pid))
		u.must(syscall.Kill(-group, syscall.SIGKILL)) // and tmux ends with its one window
		testkit.Gone(u, pid)
		u.must(os.RemoveAll(dir))
	})
	return tmux
}

// atATerminal attends to two questions, which have these words in them, with the Enter and Escape keys.
func atATerminal(question string, args ...string) func(*user, func() bool) {
	return func(u *user, answer func() bool) {
		tmux := u.terminal(args...)
		for _, file := range []string{"doubtful-yes", "doubtful-no"} {
			asking := func() bool {
				screen := tmux("capture-pane", "-p")
				return strings.Contains(screen, question) && strings.Contains(screen, "Are you sure?") &&
					strings.Contains(screen, file) && !u.exists(file)
			}
			u.await("it asks about "+file, asking)
			key := map[bool]string{true: "Enter", false: "Escape"}[answer()]
			u.await("it takes the answer", func() bool {
				tmux("send-keys", key)
				time.Sleep(2 * time.Second) // a key that comes with the question can be lost
				return !asking()
			})
		}
	}
}

func (u *user) await(what string, holds func() bool) {
	u.Helper()
	for started := time.Now(); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Since(started) > patience {
			u.Fatalf("gave up waiting until %s", what)
		}
	}
}

// overStreamJSON attends as Claude Code's SDK does.
func overStreamJSON(args ...string) func(*user, func() bool) {
	return func(u *user, answer func() bool) {
		opening := []object{
			{"type": "control_request", "request_id": "1", "request": object{"subtype": "initialize"}},
			{"type": "user", "message": object{"role": "user", "content": prompt}},
		}
		u.talk(append(args, "--input-format", "stream-json", "--output-format", "stream-json"),
			opening, func(line any, say func(object)) bool {
				if textAt(line, "request", "subtype") == "can_use_tool" {
					response := object{"behavior": "deny", "message": "No."}
					if answer() {
						response = object{"behavior": "allow", "updatedInput": at(line, "request", "input")[0]}
					}
					say(object{"type": "control_response",
						"response": object{"subtype": "success", "request_id": textAt(line, "request_id"), "response": response}})
				}
				return textAt(line, "type") == "result"
			})
	}
}
