package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/folders"
)

// system is what ordinary programs need. Of /etc it has only what is known to hold
// no secret, and little of that: each mount adds to every start.
var system = strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store
	/etc/alternatives /etc/ld.so.cache /etc/passwd /etc/group /etc/hosts /etc/localtime /etc/os-release
	/etc/crypto-policies /etc/java /etc/java-*`)

// online is what they need besides, to reach the network.
var online = strings.Fields(`/etc/resolv.conf /etc/nsswitch.conf /etc/protocols /etc/services /etc/ssl/openssl.cnf
	/etc/ssl/certs /etc/ssl/cert.pem /etc/ca-certificates /etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/pki/ca-trust`)

// marks tell a toolchain's own folder: Go's, a version manager's, a virtual environment, conda's, a JDK and Homebrew's.
var marks = []string{"pkg/tool", "shims", "pyvenv.cfg", "conda-meta", "lib/modules", "Cellar"}

func machine(network bool, expose, hide []string) View {
	v, home := View{}, canonical(cmp.Or(os.Getenv("HOME"), "/"))
	for _, path := range hide {
		if path = canonical(path); path != "" {
			v[path] = mount{hidden, path}
		}
	}
	patterns := system
	if network {
		patterns = slices.Concat(system, online)
	}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			v.show(path, false)
		}
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		for _, path := range toolchain(dir, home) {
			v.show(path, false)
		}
	}
	// These may lie in a system folder. What was found in them above stays.
	for _, path := range []string{home, canonical("/usr/local/etc")} {
		if _, decided := v[path]; !decided && path != "" && path != "/" {
			v[path] = mount{}
		}
	}
	for _, path := range expose {
		if path, err := filepath.Abs(path); err == nil {
			v.show(path, true)
		}
	}
	return v
}

// toolchain returns what the programs in a folder on PATH need. Unless the folder
// above is plainly a toolchain, that is only its libraries: ~/.cargo also holds credentials.
func toolchain(dir, home string) (paths []string) {
	tooWide := func(path string) bool {
		return folders.Holds(canonical(path), home) || folders.Holds(canonical(path), canonical(temp))
	}
	if !filepath.IsAbs(dir) || tooWide(dir) {
		return nil
	}
	above := filepath.Dir(filepath.Clean(dir))
	if name := filepath.Base(dir); name != "bin" && name != "shims" || tooWide(above) {
		return []string{dir}
	}
	if slices.ContainsFunc(marks, func(mark string) bool { _, err := os.Stat(filepath.Join(above, mark)); return err == nil }) {
		return []string{above, dir}
	}
	for _, name := range []string{"lib", "lib64", "libexec", "include"} {
		paths = append(paths, filepath.Join(above, name))
	}
	return append(paths, dir)
}
