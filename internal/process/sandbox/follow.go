package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const maxLinks = 40 // as on Linux

// follow walks an absolute path as the kernel would. readlink answers "" for what is no link.
func follow(path string, readlink func(string) (string, error)) (string, error) {
	at, links := "/", 0
	for steps := strings.Split(path, "/"); len(steps) > 0; {
		next := filepath.Join(at, steps[0])
		if steps = steps[1:]; next == at {
			continue
		}
		target, err := readlink(next)
		switch {
		case err != nil:
			return "", err
		case target == "":
			at = next
			continue
		case links == maxLinks:
			return "", syscall.ELOOP
		case filepath.IsAbs(target):
			at = "/"
		}
		steps, links = append(strings.Split(target, "/"), steps...), links+1
	}
	return at, nil
}

// notALink passes on the result of a Readlink, for which something that is no link is no error.
func notALink(target string, err error) (string, error) {
	if errors.Is(err, syscall.EINVAL) {
		return "", nil
	}
	return target, err
}

// show makes a path readable, with the links that lead to it. Only a path that
// was asked for by name may lie in a hidden folder, and none may pass through one that programs write.
func (v View) show(path string, byName bool) {
	links := map[string]string{}
	end, err := follow(path, func(at string) (string, error) {
		if m, _ := v.at(at); m.access == writable {
			return "", ErrOutside
		}
		target, err := notALink(os.Readlink(at))
		if target != "" {
			links[at] = target
		}
		return target, err
	})
	if err != nil {
		return
	}
	if m, name := v.at(end); m.access == hidden && m.source != "" && (!byName || name == "./") {
		return
	}
	v[end] = mount{readable, end}
	for at, target := range links {
		v[at] = mount{link, target}
	}
}

// canonical resolves the links in a path, as far as it exists.
func canonical(path string) string {
	path, _ = filepath.Abs(path)
	end, _ := follow(path, func(at string) (string, error) {
		target, _ := os.Readlink(at)
		return target, nil
	})
	return end
}
