package oauth

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/process/child"
)

// security runs the keychain's own program. go-keyring would too, but not through package child.
func security(input string, args ...string) (string, error) {
	home := os.Getenv("HOME")
	if _, err := os.Stat(filepath.Join(home, "Library", "Keychains")); err != nil {
		return "", errNoKeyring
	}
	const path = "/usr/bin/security"
	command := child.Command{Name: "security", Path: path, Args: append([]string{path}, args...), Env: []string{"HOME=" + home}}
	out, err := child.Run(context.Background(), child.Job{Command: command, Stdin: []byte(input), Timeout: time.Minute, Limit: 4096})
	if err == nil && !out.OK() {
		err = fmt.Errorf("the keychain's program %s", out.Ending)
	}
	return strings.TrimSpace(string(out.Stdout.Data)), err
}

// keyringSet passes the secret on standard input, where other users cannot see it.
func keyringSet(id, secret string) error {
	_, err := security(fmt.Sprintf("add-generic-password -s %s -a %s -w %s\n", keyringService, id, secret), "-i")
	return err
}

func keyringGet(id string) (string, error) {
	return security("", "find-generic-password", "-s", keyringService, "-a", id, "-w")
}

func keyringDelete(id string) error {
	_, err := security("", "delete-generic-password", "-s", keyringService, "-a", id)
	return err
}
