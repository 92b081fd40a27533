package copies

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// remote is a git URL, in two parts that join to give what git is told.
type remote struct {
	origin string // "https://host/", "ssh://git@host:2222/", "git@host:" or "git@host:/"
	path   string // as it was written
	login  *string
}

// Neither a user nor a host starts with "-", which ssh would take for an option.
var authority = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\w[\w.+-]*@)?(\w[\w.-]*|\[[0-9A-Fa-f:.]+\])(:\d+)?$`)
})

const urlForms = "write https://HOST/PATH, ssh://USER@HOST/PATH or USER@HOST:PATH, or start a folder with ./"

func parseRemote(text string) (r remote, err error) {
	if strings.Contains(text, "://") {
		r, err = parseURL(text)
	} else {
		r, err = parseSCP(text)
	}
	if err == nil && strings.Contains(r.path, "@") { // most likely the end of a password
		return remote{}, refuse("the git URL has an @ after its host: percent-encode any / or @ in its credentials or its path")
	}
	return r, err
}

func parseURL(text string) (remote, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || !authority().MatchString(u.Host):
		return remote{}, refuse("the git URL is malformed: percent-encode any credentials, and %s", urlForms)
	case u.Scheme != "https" && u.Scheme != "http" && u.Scheme != "ssh":
		return remote{}, refuse("git URLs of that kind are not cloned: %s", urlForms)
	case strings.ContainsAny(text, "?#"):
		return remote{}, refuse("a git URL cannot have ? or # in it: give a branch as the ref, and percent-encode any credentials")
	case strings.ContainsFunc(u.Path, isControl):
		return remote{}, refuse("the git URL has an encoded control character in it: remove that")
	}
	host := strings.ToLower(u.Host)
	if port, ok := map[string]string{"https": ":443", "http": ":80"}[u.Scheme]; ok {
		host = strings.TrimSuffix(host, port)
	}
	r := remote{path: strings.TrimPrefix(u.EscapedPath(), "/")}
	password, hasPassword := u.User.Password()
	switch {
	case u.User == nil:
	case u.Scheme == "ssh":
		if host = u.User.Username() + "@" + host; hasPassword || !authority().MatchString(host) {
			return remote{}, refuse("an ssh URL takes a plain user name and no password: use a key, or an https URL")
		}
	case strings.ContainsFunc(u.User.Username()+password, isControl):
		return remote{}, refuse("the git URL's credentials have a control character in them: remove that")
	default:
		r.login = new(u.User.Username() + "\n" + password)
	}
	r.origin = u.Scheme + "://" + host + "/"
	return r, nil
}

func parseSCP(text string) (remote, error) {
	host, path, ok := strings.Cut(text, ":")
	if before, after, found := strings.Cut(text, "]:"); found && strings.Contains(host, "[") {
		host, path = before+"]", after
	}
	// A second colon would name a remote helper, as in ext::COMMAND.
	if !ok || !authority().MatchString(host) || strings.HasPrefix(path, ":") || strings.HasPrefix(path, "-") {
		return remote{}, refuse("the workspace is neither a folder nor a git URL: %s", urlForms)
	}
	at := strings.Index(host, "@") + 1
	origin := host[:at] + strings.ToLower(host[at:]) + ":"
	if rest, ok := strings.CutPrefix(path, "/"); ok {
		return remote{origin: origin + "/", path: rest}, nil
	}
	return remote{origin: origin, path: path}, nil
}

// validRef leaves out all that would make a name an option, a refspec or a pattern. Git judges the rest.
func validRef(ref string) bool {
	return len(ref) <= 255 && !strings.ContainsAny(ref[:1], "-+") && !strings.ContainsAny(ref, ` :*?[\^~`) &&
		!strings.Contains(ref, "..") && !strings.ContainsFunc(ref, isControl)
}
