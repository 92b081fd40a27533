package backup

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/store/database"
)

var errNotABackup = errors.New("it is not a file that `basisd backup` wrote")

// unpack writes a backup's files into an empty folder. If it succeeds, it has read the whole backup, whose checksum is right.
func unpack(from io.Reader, dir string) (m manifest, err error) {
	zipped, err := gzip.NewReader(from)
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.EOF) {
		return m, errNotABackup
	} else if err != nil {
		return m, err
	}
	archive := tar.NewReader(zipped)
	if m, err = readManifest(archive); err != nil {
		return m, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return m, err
	}
	defer root.Close()
	u := unpacker{root: root, isFolder: map[string]bool{".": true}}
	for {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return m, err
		} else if err := u.add(h, archive); err != nil {
			return m, err
		}
	}
	if _, err := io.Copy(io.Discard, zipped); err != nil { // the checksum comes last
		return m, err
	}
	for _, h := range slices.Backward(u.folders) {
		if err := u.setAttributes(h); err != nil {
			return m, err
		}
	}
	return m, nil
}

func readManifest(archive *tar.Reader) (m manifest, err error) {
	h, err := archive.Next()
	if err != nil || h.Name != manifestName || json.NewDecoder(io.LimitReader(archive, 1<<20)).Decode(&m) != nil || m.Version < 1 {
		return m, errNotABackup
	}
	if m.Version > version {
		return m, fmt.Errorf("a newer basisd wrote it (its version is %d, and this one knows up to %d): upgrade basisd", m.Version, version)
	}
	return m, nil
}

type unpacker struct {
	root     *os.Root
	isFolder map[string]bool
	folders  []*tar.Header // whose modes are set last, since one may forbid writing
}

// add makes an entry only under a new name in a folder that it has made itself, and so never through a link.
func (u *unpacker) add(h *tar.Header, content io.Reader) error {
	name, inside := strings.CutPrefix(h.Name, top+"/")
	if !inside || name != path.Clean(name) || !u.isFolder[path.Dir(name)] || neverStored(name) ||
		name == database.Name && h.Typeflag != tar.TypeReg {
		return fmt.Errorf("%w: it has the entry %q", errNotABackup, h.Name)
	}
	switch h.Name = name; h.Typeflag {
	case tar.TypeDir:
		u.isFolder[name], u.folders = true, append(u.folders, h)
		return u.root.Mkdir(name, 0o700)
	case tar.TypeSymlink:
		return u.root.Symlink(h.Linkname, name)
	case tar.TypeLink:
		first := strings.TrimPrefix(h.Linkname, top+"/")
		if info, err := u.root.Lstat(first); err == nil && info.Mode().IsRegular() {
			return u.root.Link(first, name)
		}
	case tar.TypeReg:
		f, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		if size, sparse := h.PAXRecords[sparseSize]; sparse {
			err = writeSparse(f, size, content)
		} else {
			_, err = io.Copy(f, content)
		}
		return errors.Join(err, f.Close(), u.setAttributes(h))
	}
	return fmt.Errorf("%w: %q is not a file, a folder or a link", errNotABackup, name)
}

func (u *unpacker) setAttributes(h *tar.Header) error {
	return errors.Join(u.root.Chtimes(h.Name, h.ModTime, h.ModTime), u.root.Chmod(h.Name, fs.FileMode(h.Mode).Perm()))
}
