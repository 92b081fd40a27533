package installer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
)

// signersFile returns the scope's list of the keys that may sign a tag, or "" if any rev will do.
func (s Scope) signersFile() string {
	path := filepath.Join(s.Dir, "signers")
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return path
}

// verifyTag has git check that a ref which has been fetched is a tag, signed by one of the signers.
func (r *remote) verifyTag(ctx context.Context, ref, signers string) error {
	name, isTag := strings.CutPrefix(ref, tags)
	if !isTag {
		return fmt.Errorf("%s allows only signed tags, and %q is not a tag", signers, strings.TrimPrefix(ref, branches))
	}
	keys, err := conf.ReadText(signers)
	if err != nil {
		return fmt.Errorf("reading %s: %w", signers, err)
	}
	clean := filepath.Join(r.repo.Dir, "signers")
	if err := os.WriteFile(clean, bytes.ReplaceAll(keys, []byte("\r"), nil), 0o600); err != nil {
		return err
	}
	// The other two kinds of signature would be held to the user's keyring, and not to the file.
	_, err = r.repo.Run(ctx, "-c", "gpg.ssh.allowedSignersFile="+clean, "-c", "gpg.openpgp.program=false", "-c", "gpg.x509.program=false",
		"-c", "gpg.minTrustLevel=fully", "verify-tag", r.refs[ref])
	if err != nil {
		return fmt.Errorf("the tag %s is not signed by an SSH key that %s lists (%w)", name, signers, err)
	}
	// Or an old release could be passed off as a new one, with its signature.
	object, err := r.repo.Run(ctx, "cat-file", "tag", r.refs[ref])
	if header, _, _ := strings.Cut(object, "\n\n"); err == nil && !strings.Contains(header+"\n", "\ntag "+name+"\n") {
		err = fmt.Errorf("the tag %s was signed under another name", name)
	}
	return err
}
