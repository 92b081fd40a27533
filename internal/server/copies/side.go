package copies

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"
)

// The modes that git knows.
const (
	fileMode       = 0o100644
	executableMode = 0o100755
	linkMode       = 0o120000
)

// version is a file or a link as git sees it. Its mode is 0 if there is none.
type version struct {
	mode int
	text string
}

// side is what one tree has under a name: a folder, content, or nothing that a patch can carry.
type side struct {
	folder  *folder
	mode    int
	size    int64 // when it was opened; what is appended later is not read
	content io.ReaderAt
}

func openSide(d *folder, name string, omit func(form) bool) (s side, err error) {
	if d == nil {
		return side{}, nil
	}
	defer func() {
		if errors.Is(err, fs.ErrNotExist) {
			s, err = side{}, nil
		}
	}()
	switch f, err := d.form(name); {
	case err != nil || omit(f):
		return side{}, err
	case f == isFolder:
		sub, err := d.folder(name)
		return side{folder: sub}, err
	case f == isLink:
		target, err := d.link(name)
		return side{mode: linkMode, size: int64(len(target)), content: strings.NewReader(target)}, err
	}
	file, info, err := d.file(name)
	if err != nil {
		return side{}, err
	}
	s = side{mode: fileMode, size: info.Size(), content: file}
	if info.Mode()&0o100 != 0 {
		s.mode = executableMode
	}
	return s, nil
}

func (s side) close() {
	if s.folder != nil {
		_ = s.folder.Close()
	} else if file, ok := s.content.(io.Closer); ok {
		_ = file.Close()
	}
}

func (s side) read() (version, error) {
	if s.mode == 0 {
		return version{}, nil
	}
	var text strings.Builder
	text.Grow(int(s.size))
	_, err := io.CopyBuffer(&text, io.NewSectionReader(s.content, 0, s.size), make([]byte, min(s.size+1, chunk)))
	return version{s.mode, text.String()}, err
}

// equal compares bytes, since a program can set a file's times to anything.
func (c *comparison) equal(a, b side) (bool, error) {
	if a.size != b.size || (a.mode == 0) != (b.mode == 0) || (a.mode == linkMode) != (b.mode == linkMode) {
		return false, nil
	}
	for at := int64(0); at < a.size; at += int64(len(c.buffers[0])) {
		var parts [2][]byte
		for i, s := range []side{a, b} {
			buffer := c.buffers[i][:min(int64(len(c.buffers[i])), a.size-at)]
			n, err := s.content.ReadAt(buffer, at)
			if err != nil && !errors.Is(err, io.EOF) {
				return false, err
			}
			parts[i] = buffer[:n]
		}
		if !bytes.Equal(parts[0], parts[1]) {
			return false, nil
		}
	}
	return true, nil
}
