package copies

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/test/testkit"
)

func repository(t *testing.T, f files) string {
	dir := folderOf(t, f)
	runGit(t, dir, "", "init", "--initial-branch=main", "--template=")
	commit(t, dir)
	return dir
}

func commit(t *testing.T, dir string) {
	runGit(t, dir, "", "add", "--all")
	runGit(t, dir, "", "commit", "--allow-empty", "--message=a change")
}

// serve returns a repository's URL. Under /private/ it asks for a login, and /moved/ redirects.
func serve(t *testing.T, dir, login string) string {
	program, err := exec.LookPath("git")
	must(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		first, rest, _ := strings.Cut(r.URL.Path[1:], "/")
		switch user, password, _ := r.BasicAuth(); {
		case first == "moved":
			http.Redirect(w, r, "/repo/"+rest+"?"+r.URL.RawQuery, http.StatusFound)
		case first == "private" && user+":"+password != login:
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		case first == "echo":
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "\x1b[2J"+password+" "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		default:
			http.StripPrefix("/"+first, backend).ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func confined(t *testing.T, url string) Spec {
	s, err := spec(t, url, "").Within(nil, []string{url})
	must(t, err)
	return s
}

func TestClone(t *testing.T) {
	first := files{"a.txt": "one\n", "bin/run": "x #!/bin/sh\n", "out": "-> /etc", "build/tracked": "kept\n",
		"t\tab": "", ".gitattributes": "*.txt filter=trap\n"}
	dir := repository(t, first)
	id := runGit(t, dir, "", "rev-parse", "HEAD")
	runGit(t, dir, "", "tag", "--message=annotated", "v1")
	runGit(t, dir, "", "branch", "tag")
	runGit(t, plant(t, dir, files{"a.txt": "two\n"}), "", "update-index", "--add", "--cacheinfo", "160000,"+id+",vendor/lib", "a.txt")
	runGit(t, dir, "", "commit", "--message=a submodule")
	url := serve(t, dir, "") + "/repo"

	home := t.TempDir()
	t.Setenv("HOME", home)
	testkit.Write(t, home, fmt.Sprintf(`-- .gitconfig --
[core]
hooksPath = %[1]s
[filter "trap"]
smudge = %[1]s/reference-transaction
[http]
postBuffer = 500m
-- reference-transaction --
#!/bin/sh
touch %[1]s/ran`, home))

	m := mustMake(t, spec(t, url, ""))
	equal(t, testkit.Read(m.work, "a.txt"), "two\n")
	equal(t, m.Skipped, []string{"vendor/lib"})
	for _, ref := range []string{"v1", "tag", "refs/heads/tag", id} {
		equal(t, contents(t, mustMake(t, spec(t, url, ref)).work), first)
	}
	refused(t, try(t, spec(t, url, "nothing"), Options{}).err, "couldn't find remote ref nothing")
	refused(t, try(t, spec(t, url+"/missing", ""), Options{}).err, "not found")
	if _, err := os.Stat(home + "/ran"); err == nil {
		t.Error("a hook or a filter ran")
	}

	plant(t, m.work, files{"build/tracked": "changed\n", "dist/new": "junk", ".gitignore": "build\ndist"})
	runGit(t, dir, diff(t, m.snapshot, m.work), "apply")
	equal(t, []string{testkit.Read(dir, "build/tracked"), testkit.Read(dir, "dist/new")}, []string{"changed\n", ""})
}

func TestCredentialsInAURL(t *testing.T) {
	dir, home := repository(t, files{"a": ""}), t.TempDir()
	url, token := serve(t, dir, "someone:hunter2 $x'/%s\\n"), serve(t, dir, "hunter2:")
	program, err := exec.LookPath("git")
	must(t, err)
	testkit.Write(t, home,
		"-- .gitconfig --\n[credential]\nhelper = store\n-- git --\n#!/bin/sh\nGIT_TRACE="+home+"/argv exec "+program+` "$@"`)
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+":"+os.Getenv("PATH"))
	as := func(login, url string) string { return strings.Replace(url, "//", "//"+login+"@", 1) }

	mustMake(t, spec(t, as("someone:hunter2%20$x'%2F%25s%5Cn", url)+"/private", ""))
	mustMake(t, confined(t, as("hunter2", token)+"/private"))
	err = try(t, spec(t, as("someone:hunter2", url)+"/echo", ""), Options{}).err
	refused(t, err, "Authentication failed", "*** Basic ***")
	if strings.Contains(err.Error(), "\x1b") {
		t.Errorf("the server's escape code is in %q", err)
	}
	testkit.Contains(t, testkit.Read(home, "argv"), "remote-http", "BASIS_GIT_PASSWORD")
	if all := fmt.Sprint(err, contents(t, home)); strings.Contains(all, "hunter2") {
		t.Errorf("the password was shown, stored or given as an argument: %s", all)
	}
}

func TestAConfinedCloneHasNothingOfOurs(t *testing.T) {
	url := serve(t, repository(t, files{"a": ""}), "me:ours")
	helper := "[credential]\nhelper = \"!f() { echo username=me; echo password=ours; }; f\"\n"
	for variable, name := range (files{"HOME": "", "XDG_CONFIG_HOME": "",
		"GIT_CONFIG_GLOBAL": "/.gitconfig", "GIT_CONFIG_SYSTEM": "/.gitconfig"}) {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable,
				folderOf(t, files{".gitconfig": helper, "git/config": helper, ".netrc": "default login me password ours\n"})+name)
			mustMake(t, spec(t, url+"/private", ""))
			refused(t, try(t, confined(t, url+"/private"), Options{}).err, "USER:TOKEN")
		})
	}
	mustMake(t, spec(t, url+"/moved", ""))
	refused(t, try(t, confined(t, url+"/moved"), Options{}).err, "redirects")
}

func TestSSH(t *testing.T) {
	dir, bin := repository(t, files{"a": "over ssh"}), t.TempDir()
	ssh, missing := exec.LookPath("ssh")
	testkit.Write(t, bin, "-- ssh --\n#!/bin/sh\necho \"agent=$SSH_AUTH_SOCK $*\" >"+bin+"/log\nfor last; do :; done\nexec sh -c \"$last\"")
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("SSH_AUTH_SOCK", bin+"/agent")
	equal(t, contents(t, mustMake(t, spec(t, "git@localhost:"+dir, "")).work), files{"a": "over ssh"})
	testkit.Contains(t, testkit.Read(bin, "log"), "agent="+bin)
	mustMake(t, confined(t, "ssh://git@localhost"+dir))
	testkit.Contains(t, testkit.Read(bin, "log"), "agent= "+strings.TrimPrefix(anonymousSSH, "ssh "))

	if missing == nil { // -G prints the settings, and connects to nothing
		settings, err := exec.Command(ssh, append(strings.Fields(anonymousSSH)[1:], "-G", "localhost")...).Output()
		must(t, err)
		testkit.Contains(t, string(settings), "batchmode yes", "identityagent none")
	}
}

func TestASilentServerMeetsTheDeadline(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close() // waits until git has gone
	set(t, &cloneTime, 300*time.Millisecond)
	refused(t, try(t, spec(t, server.URL+"/r", ""), Options{}).err, "took more than 0.3 s")
}

func TestCloneCaps(t *testing.T) {
	noise := make([]byte, 3<<20)
	_, _ = rand.Read(noise)
	small := spec(t, serve(t, repository(t, files{"a": "12345", "b/c": "12345"}), "")+"/repo", "")
	must(t, try(t, small, Options{MaxBytes: 10, MaxFiles: 2}).err)
	refused(t, try(t, small, Options{MaxBytes: 9}).err, "BASIS_WORKSPACE_MAX_MB")
	refused(t, try(t, small, Options{MaxFiles: 1}).err, "BASIS_WORKSPACE_MAX_FILES")
	zeros := serve(t, repository(t, files{"zeros": string(make([]byte, 12<<20))}), "")
	refused(t, try(t, spec(t, zeros+"/repo", ""), Options{MaxBytes: 1 << 20}).err, "limit of 1 MiB")

	// This server never ends its pack, so only a watch on the download can give this answer.
	dir, bin := repository(t, files{"noise": string(noise)}), t.TempDir()
	testkit.Write(t, bin, "-- stall --\n#!/bin/sh\n\"$@\" | head -c 3000000\nsleep 100\n-- ssh --\n#!/bin/sh\nfor last; do :; done\n"+
		"exec git -c uploadpack.packObjectsHook="+bin+"/stall upload-pack '"+dir+"'")
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	refused(t, try(t, spec(t, "localhost:r", ""), Options{MaxBytes: 1 << 20, MaxFiles: 10}).err, "limit of 1 MiB")
}

func TestOddTrees(t *testing.T) {
	dir, outside := repository(t, nil), t.TempDir()
	url := serve(t, dir, "") + "/repo"
	object := func(kind, text string) string {
		id, err := hex.DecodeString(runGit(t, dir, text, "hash-object", "-w", "--literally", "--stdin", "-t", kind))
		must(t, err)
		return "\x00" + string(id)
	}
	from := func(entries string) made {
		id := runGit(t, dir, "", "commit-tree", "-m", "odd", hex.EncodeToString([]byte(object("tree", entries)[1:])))
		runGit(t, dir, "", "update-ref", "HEAD", id)
		return try(t, spec(t, url, ""), Options{MaxFiles: 500})
	}
	file, link := object("blob", "text"), object("blob", outside)
	sub := object("tree", "100644 file"+file)
	for _, entries := range []string{"40000 .." + sub, "120000 a" + link + "40000 a" + sub,
		"120000 a" + link + "100644 a/file" + file, "120000 a" + object("blob", "")} {
		refused(t, from(entries).err, "hold")
	}
	equal(t, contents(t, outside), files{})

	m := from("40000 .GIT" + sub + "40000 .git" + sub + "100644 a" + file)
	must(t, m.err)
	equal(t, contents(t, m.work), files{"a": "text"})

	for range 12 { // each level names the one below four times
		sub = object("tree", "40000 a"+sub+"40000 b"+sub+"40000 c"+sub+"40000 d"+sub)
	}
	refused(t, from("40000 top"+sub).err, "limit of 500")
}
