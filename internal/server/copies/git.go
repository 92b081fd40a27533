package copies

import (
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
)

// networkVariables say how this machine reaches other hosts, and which it believes.
var networkVariables = []string{
	"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO",
}

// userVariables lead git to the user's own settings and credentials.
var userVariables = []string{
	"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS",
	"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_SSH", "GIT_SSH_COMMAND", "SSH_AUTH_SOCK",
}

// anonymousSSH offers no identity. Changing HOME is not enough: ssh finds ~/.ssh by the user's id.
const anonymousSSH = "ssh -F /dev/null -o BatchMode=yes -o IdentityAgent=none -o PubkeyAuthentication=no" +
	" -o GSSAPIAuthentication=no -o HostbasedAuthentication=no -o UserKnownHostsFile=/dev/null"

// loginHelper answers git from the environment. printf is built into the shell, so no argv has the password.
const loginHelper = `!f() { printf 'username=%s\npassword=%s\n' "$BASIS_GIT_USER" "$BASIS_GIT_PASSWORD"; }; f`

// gitCommand returns git, without arguments, set up to fetch a spec into the empty folder dir.
func gitCommand(s Spec, dir string, maxBytes int64) (child.Command, error) {
	p := launch.Program{Argv: []string{"git"}, PassEnv: slices.Concat(networkVariables, userVariables), Env: map[string]string{
		"GIT_DIR": ".", "LC_ALL": "C", "GIT_ALLOW_PROTOCOL": "https:http:ssh",
		"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never",
		// Git unpacks each object in memory, so this stops a huge one before it is inflated.
		"GIT_ALLOC_LIMIT": fmt.Sprintf("%dm", max(maxBytes>>20, 8)+1),
	}}
	config := [][2]string{
		{"core.hooksPath", os.DevNull},
		{"core.bigFileThreshold", "1024g"}, // or a large object is streamed, past the limit above
		{"http.postBuffer", "1m"},          // a user's larger one would meet that limit
		{"pack.threads", "1"},
	}
	if s.confined {
		p.PassEnv = networkVariables
		p.Env["HOME"], p.Env["GIT_CONFIG_NOSYSTEM"], p.Env["GIT_SSH_COMMAND"] = dir+"/no-home", "1", anonymousSSH
		// An empty login is how a Kerberos ticket of this machine's would be offered.
		config = append(config, [2]string{"http.followRedirects", "false"}, [2]string{"http.emptyAuth", "false"})
	}
	c, err := launch.Site{Root: dir}.Command(p)
	if err != nil {
		return child.Command{}, err
	}
	if s.login != nil {
		r, err := parseRemote(s.source)
		if err != nil {
			return child.Command{}, err
		}
		user, password, _ := strings.Cut(*s.login, "\n")
		c.Env = append(c.Env, "BASIS_GIT_USER="+user, "BASIS_GIT_PASSWORD="+password)
		c.Secrets = c.Secrets.With(user).With(password).With(base64.StdEncoding.EncodeToString([]byte(user + ":" + password)))
		// The empty value drops the user's helpers, which would store the login. Ours answers for this host alone.
		config = append(config, [2]string{"credential.helper", ""}, [2]string{"credential." + r.origin + ".helper", loginHelper})
	}
	c.Env = append(c.Env, fmt.Sprint("GIT_CONFIG_COUNT=", len(config)))
	for i, pair := range config {
		c.Env = append(c.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, pair[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, pair[1]))
	}
	return c, nil
}
