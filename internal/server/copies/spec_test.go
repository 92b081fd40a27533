package copies

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	here, home := folderOf(t, nil), os.Getenv("HOME")
	t.Chdir(here)
	for text, want := range map[string]string{
		"demo:notes-api":                         "demo demo:notes-api",
		"/no/such/../folder/":                    "path /no/folder",
		".":                                      "path " + here,
		"./a:b":                                  "path " + here + "/a:b",
		"--upload-pack=x":                        "path " + here + "/--upload-pack=x",
		"~":                                      "path " + home,
		"~/src/api":                              "path " + home + "/src/api",
		"file:///srv/my%20repo.git":              "path /srv/my repo.git",
		"https://git.example/o/r.git":            "git https://git.example/o/r.git",
		"HTTPS://me:hunter2@Git.Example:443/O/r": "git https://git.example/O/r",
		"http://hunter2@git.example:81/a%20b":    "git http://git.example:81/a%20b",
		"https://me:hunter2%2F@x@git.example/o/r": "git https://git.example/o/r",
		"ssh://git@git.example:2222/o/r":          "git ssh://git@git.example:2222/o/r",
		"git@git.example:o/r.git":                 "git git@git.example:o/r.git",
		"git@[::1]:/srv/r":                        "git git@[::1]:/srv/r",
	} {
		s := spec(t, text, "")
		equal(t, fmt.Sprint(s.Kind, " ", s.Name), want)
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
			if shown := fmt.Sprintf(verb, s); strings.Contains(shown, "hunter2") {
				t.Errorf("%s shows the password: %s", verb, shown)
			}
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, why := range map[string]string{
		" ":                                    "empty",
		strings.Repeat("a", 5000):              "4096",
		"/tmp/a\nb":                            "control character",
		"demo:note-api":                        `did you mean "notes-api"?`,
		"demo:../demos/notes-api":              "no demo",
		"file://git.example/r":                 "file:///PATH",
		"ext::sh -c true":                      "neither",
		"ext::https://git.example/r":           "malformed",
		"git://git.example/r":                  "not cloned",
		"-oProxyCommand=true:r":                "neither",
		"git@-oProxyCommand=true:r":            "neither",
		"git@git.example:--upload-pack=true":   "neither",
		"ssh://-oProxyCommand=true/r":          "malformed",
		"ssh://%2Dv@git.example/r":             "plain user name",
		"ssh://git:hunter2@git.example/r":      "no password",
		"me:hunter2@git.example:o/r":           "@ after its host",
		"https://me:12/hunter2@git.example/r":  "@ after its host",
		"https://me:hunter2/x@git.example/r":   "malformed",
		"https://me:hunter2%0A@git.example/r":  "control character",
		"https://git.example/r%0Ahost=x":       "control character",
		"https://git.example/r?token=hunter2":  "? or #",
		" https://me:hunter2@git.example/r":    "malformed",
		"https://me:hunter2@git.example:port/": "malformed",
	} {
		_, err := Parse(text, "")
		if refused(t, err, why); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password is in %q", err)
		}
	}
	for _, ref := range []string{"--upload-pack=true", "+main", "a:b", "refs/*", "a b", "a\nb", "^main", "a..b"} {
		_, err := Parse("https://git.example/r", ref)
		refused(t, err, "is not a ref")
	}
	_, err := Parse("/srv/api", "main")
	refused(t, err, "a ref needs a git URL")
}

func TestWithinPrefixes(t *testing.T) {
	prefixes := []string{"", "nonsense", "https://me:hunter2@git.example/acme/", "https://all.example", "git@git.example:acme"}
	for _, url := range []string{
		"https://git.example/acme/api.git", "https://u:p@GIT.example:443/acme/team/my%20api/", "https://git.example/acme",
		"https://all.example/any", "git@git.example:acme/api", "demo:notes-api",
	} {
		_, err := spec(t, url, "").Within(nil, prefixes)
		must(t, err)
	}
	for _, url := range []string{
		"https://git.example/acme-evil/api", "https://git.example/other/acme", "https://git.example/", "http://git.example/acme/api",
		"https://git.example:444/acme/api", "https://all.example.evil.example/r", "https://all.example@evil.example/r",
		"https://git.example/acme/../other", "https://git.example/acme/%2e%2E/other", "https://git.example/acme/%252e%252e/other",
		"https://git.example/acme/..%2fother", `https://git.example/acme/..\other`, "https://git.example/acme/..;/other",
		"https://git.example/acme/..%20/other", "https://git.example/acme//other", "https://git.example/acme/%c0%ae%c0%ae/other",
		"root@git.example:acme/api", "git@git.example:/acme/api", "git@git.example:acme/../other",
	} {
		_, err := spec(t, url, "").Within([]string{"/"}, prefixes)
		if refused(t, err); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("a prefix's password is in %q", err)
		}
	}
	_, err := spec(t, "https://git.example/acme/api", "").Within(nil, nil)
	refused(t, err, "no git prefixes")
}

func TestWithinRoots(t *testing.T) {
	dir := folderOf(t, files{
		"root/api/a": "ours", "root-evil/a": "", "secret/a": "theirs", "alias": "-> root",
		"root/in": "-> api", "root/out": "-> ../secret", "root/dangling": "-> ../nothing",
	})
	t.Chdir(dir) // an empty root must not mean this folder
	roots := []string{"", dir + "/missing", dir + "/alias"}
	for _, name := range []string{"/root/api", "/alias/api", "/root/in"} {
		s, err := spec(t, dir+name, "").Within(roots, nil)
		must(t, err)
		equal(t, contents(t, mustMake(t, s).work), files{"a": "ours"})
	}
	answers := map[string]bool{}
	for _, name := range []string{"", "/secret", "/nothing", "/root-evil", "/root/out",
		"/root/dangling", "/root/out/a", "/root/../secret"} {
		_, err := spec(t, dir+name, "").Within(roots, nil)
		refused(t, err, "allowed roots")
		answers[err.Error()] = true
	}
	equal(t, len(answers), 1)
	_, err := spec(t, dir, "").Within(nil, nil)
	refused(t, err, "no roots")
}

func TestALinkSwappedInAfterWithinLeadsNowhere(t *testing.T) {
	for _, swapped := range []string{"/top", "/top/root", "/top/root/team", "/top/root/team/api"} {
		dir := folderOf(t, files{"top/root/team/api/a": "ours", "other/top/root/team/api/a": "theirs"})
		s, err := spec(t, dir+"/top/root/team/api", "").Within([]string{dir + "/top/root"}, nil)
		must(t, err, os.Rename(dir+swapped, dir+"/away"), os.Symlink(dir+"/other"+swapped, dir+swapped))
		refused(t, try(t, s, Options{}).err, "changed")
	}
}
