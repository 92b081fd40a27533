package walk

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"
)

var errIrregular = errors.New("not a regular file")

// File is an open regular file, up to the size that it had when opened. It is
// a bare descriptor: setting up an os.File costs as much as searching a small one.
type File struct {
	fd   int
	size int64
}

func openFile(dir int, name string) (*File, error) {
	// The name may have become a FIFO or a terminal since it was listed.
	fd, err := openAt(dir, name, unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if err := uninterrupted(func() error { return unix.Fstat(fd, &stat) }); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		_ = unix.Close(fd)
		return nil, errIrregular
	}
	return &File{fd: fd, size: stat.Size}, nil
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at, got := offset+int64(n), 0
		if at >= f.size {
			return n, io.EOF
		}
		if err := uninterrupted(func() (err error) {
			got, err = unix.Pread(f.fd, p[n:n+int(min(int64(len(p)-n), f.size-at))], at)
			return err
		}); err != nil {
			return n, err
		}
		if got == 0 {
			return n, io.EOF
		}
		n += got
	}
	return n, nil
}

// Close releases the descriptor. It must be called exactly once.
func (f *File) Close() error { return unix.Close(f.fd) }

// openAt opens one name in a folder for reading, unless it is a symlink.
func openAt(dir int, name string, flags int) (fd int, err error) {
	err = uninterrupted(func() (err error) {
		fd, err = unix.Openat(dir, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		return err
	})
	return fd, err
}

// uninterrupted repeats a system call that a signal cut short, as the runtime's own do on network file systems.
func uninterrupted(call func() error) error {
	for {
		if err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
