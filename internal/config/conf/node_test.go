package conf

import (
	"testing"
	"time"
)

func TestUnknownKeys(t *testing.T) {
	for key, want := range map[string]string{
		"comand":    `hooks[0].comand: unknown key; did you mean "command"?`,
		"Command":   `did you mean "command"?`,
		"timeout":   `did you mean "timeout_ms"?`,
		"timeoutMs": `did you mean "timeout_ms"?`,
		"remarks":   "use one of name, command, timeout_ms",
	} {
		f := read(t, "a.yaml", "hooks:\n  - name: x\n    "+key+":\n      - y\n")
		f.Root.Get("hooks").Items()[0].Object("name", "command", "timeout_ms")
		wantProblem(t, f, 3, want)
	}
}

func TestAWrongTypeIsReportedOnce(t *testing.T) {
	for _, c := range []struct {
		value string
		use   func(*Node)
		want  string
	}{
		{"[a]", func(n *Node) { n.Text() }, "v: expected text, found a list"},
		{"a", func(n *Node) { n.Patterns() }, "v: expected a list, found text"},
		{"[a, [b]]", func(n *Node) { n.Texts() }, "v[1]: expected text, found a list"},
		{"['[a']", func(n *Node) { n.Patterns() }, "not a valid pattern"},
		{"[A=b]", func(n *Node) { n.TextMap() }, "expected an object, found a list"},
		{"yes", func(n *Node) { n.Bool() }, "expected true or false, found text"},
		{"", func(n *Node) { n.Object() }, "check the indentation"},
	} {
		f := read(t, "a.yaml", "\nv: "+c.value)
		c.use(f.Root.Nearest("v"))
		c.use(f.Root.Nearest("v"))
		wantProblem(t, f, 2, c.want)
	}
}

func TestMillis(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"1": time.Millisecond, "5000.0": 5 * time.Second, `"5000"`: 5 * time.Second, "86400000": 24 * time.Hour,
		"0": 0, "-1": 0, "1.5": 0, "5s": 0, "5,000": 0, "NaN": 0, "86400001": 0,
	} {
		f := read(t, "a.yaml", "v: "+value)
		if got := f.Root.Get("v").Millis(); got != want || (want != 0) != (len(f.Problems) == 0) {
			t.Errorf("%s: got %s with the problems %q, want %s", value, got, messages(f), want)
		}
	}
}

func TestFaultsLandOnTheNearestLine(t *testing.T) {
	var faults Faults
	faults.Add("command 1", "bad word")
	faults.Add("command 7", "no such word")
	faults.Add("description", "needed")
	OneOf(&faults, "event", "Pre", "pre", "post")
	OneOf(&faults, "event", "pre", "pre", "post")

	f := read(t, "a.yaml", "t:\n  command:\n    - a\n    - b\n  event: Pre\n")
	faults.Report(f.Root.Get("t"))
	const want = `4: t.command[1]: bad word
2: t.command: no such word
1: t: needed
5: t.event: "Pre" is not allowed: use pre or post`
	if got := messages(f); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if got := faults.Problems(`tool "t"`)[0].Message; got != `tool "t": command.1: bad word` {
		t.Errorf("for a supplied entry, got %q", got)
	}
}
