package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func (m machine) packages(args ...string) {
	m.T.Helper()
	if out, err := m.Command(append([]string{"packages"}, args...)...).CombinedOutput(); err != nil {
		m.T.Errorf("packages %q: %v\n%s", args, err, out)
	}
}

func TestARunningServerFollowsItsPackages(t *testing.T) {
	t.Parallel()
	const kit = `
-- tools.yaml --
{schema: 1, tools: {greet: {description: Greets., command: [./greet]}}}
-- greet --
#!/bin/sh
echo first version
`
	repository := testkit.Release(t, testkit.Dir(t, ""), "v1", kit)
	m := newWaryMachine(t, "")
	m.packages("add", repository, "--name", "kit", "--yes")
	s := m.serve()
	testkit.Contains(t, s.answer("greet"), "first version")

	testkit.Release(t, repository, "v2", strings.Replace(kit, "first", "second", 1))
	m.packages("update", "--rev", "v2", "--yes")
	s.awaitAnswer("greet", "second version")

	// A teammate's update arrives, as by git pull. Nothing runs until it is installed, and then trusted.
	testkit.Release(t, repository, "v3", strings.Replace(kit, "first", "third", 1))
	teammate := newMachine(t, "")
	teammate.Dir = m.Dir
	teammate.packages("update", "--rev", "v3", "--yes")
	s.awaitAnswer("greet", "basisd packages sync")
	m.packages("sync")
	s.awaitAnswer("greet", "basisd trust")
	m.trust()
	s.awaitAnswer("greet", "third version")

	m.packages("remove", "kit")
	s.awaitAnswer("greet", "nknown tool")
}

func TestManyProcessesInstallAtOnce(t *testing.T) {
	t.Parallel()
	repository := testkit.Release(t, testkit.Dir(t, ""), "v1", "-- hooks.yaml --\n{schema: 1, hooks: [{name: none, when: 'true'}]}")
	m := newMachine(t, "")
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() { m.packages("add", repository, "--name", fmt.Sprint("kit", i)) })
	}
	all.Wait()
	store := filepath.Join(m.Home, ".local/share/basisd/packages")
	must(t, os.RemoveAll(store))
	for range 4 {
		all.Go(func() { m.packages("sync") })
	}
	all.Wait()

	list, _ := m.Command("packages", "list").Output()
	versions, _ := filepath.Glob(store + "/sha256-*")
	drafts, _ := filepath.Glob(store + "/drafts/*")
	if strings.Count(string(list), "ready") != 8 || len(versions) != 1 || len(drafts) != 0 {
		t.Errorf("the store has %q and %q, and the list is\n%s", versions, drafts, list)
	}
}

func TestAKillInMidInstallLeavesTheOldVersion(t *testing.T) {
	t.Parallel()
	const rule = "-- hooks.yaml --\n{schema: 1, hooks: [{name: rule, when: 'true', reason: first}]}"
	repository := testkit.Release(t, testkit.Dir(t, ""), "v1", rule)
	origin, _ := url.Parse(testkit.GitServer(t, repository).URL)
	var victim atomic.Pointer[exec.Cmd]
	var fuse atomic.Int32
	started := make(chan struct{}, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fuse.Add(-1) == 0 {
			<-started
			_ = victim.Load().Process.Kill()
			return
		}
		httputil.NewSingleHostReverseProxy(origin).ServeHTTP(w, r)
	}))
	defer proxy.Close()
	m := newMachine(t, "")
	m.packages("add", proxy.URL+"/.git", "--name", "kit")
	testkit.Release(t, repository, "v2", strings.Replace(rule, "first", "second", 1))
	reason := func() string {
		out, _ := m.Command("policy", "explain", "read_file", `{"path": "a"}`).CombinedOutput()
		return string(out)
	}

	for request := int32(1); request <= 5; request++ { // two list the refs, and three fetch
		fuse.Store(request)
		update := m.Command("packages", "update", "--rev", "v2", "--yes")
		victim.Store(update)
		must(t, update.Start())
		if started <- struct{}{}; update.Wait() == nil {
			t.Fatalf("it was not killed at request %d", request)
		}
		testkit.Contains(t, reason(), "first")
	}
	m.packages("update", "--rev", "v2", "--yes")
	testkit.Contains(t, reason(), "second")
	if drafts, _ := filepath.Glob(m.Home + "/.local/share/basisd/packages/drafts/*"); len(drafts) > 0 {
		t.Errorf("left behind: %q", drafts)
	}
}

func TestTheExamplePackageWorks(t *testing.T) {
	t.Parallel()
	repository := testkit.Dir(t, "")
	must(t, os.CopyFS(repository, os.DirFS("../../../examples/team")))
	m := newMachine(t, "")
	testkit.Release(t, m.Dir, "first", "-- main.go --\n// TODO: write it")
	m.packages("add", testkit.Release(t, repository, "v1", ""), "--name", "team")
	for command, want := range map[string]string{
		"check": "0 errors, 0 warnings", "policy test": "4 passed", "call todos": "main.go:1:",
		"call load_skill {\"name\":\"tidy\"}": "Call `todos`",
	} {
		out, _ := m.Command(strings.Fields(command)...).CombinedOutput()
		testkit.Contains(t, string(out), want)
	}
}
