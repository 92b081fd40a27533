package backup

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// sparseSize is the PAX record with the size of a file that has holes. Such an entry holds extents, each followed by its bytes.
// Go writes none of tar's own sparse formats, and reads their holes out as zeros.
const sparseSize = "BASISD.sparse.size"

// extent is a part of a file that is not a hole.
type extent struct{ Offset, Length int64 }

// extents finds the data in a file's first size bytes. Where the file system cannot tell, all of it is data.
func extents(f *os.File, size int64) (parts []extent, sparse bool) {
	whole := []extent{{0, size}}
	for at := int64(0); at < size; {
		start, err := f.Seek(at, unix.SEEK_DATA)
		if err == nil {
			at, err = f.Seek(start, unix.SEEK_HOLE)
		}
		switch {
		case errors.Is(err, unix.ENXIO), err == nil && start >= size: // the rest is a hole
			return parts, true
		case err != nil, start == 0 && at >= size:
			return whole, false
		}
		parts = append(parts, extent{start, min(at, size) - start})
	}
	return parts, size > 0
}

// writeSparse fills an empty file from an entry that has the record sparseSize.
func writeSparse(f *os.File, record string, content io.Reader) error {
	size, err := strconv.ParseInt(record, 10, 64)
	if err != nil {
		return errNotABackup
	}
	for {
		var part extent
		if err := binary.Read(content, binary.BigEndian, &part); errors.Is(err, io.EOF) {
			return f.Truncate(size)
		} else if err != nil {
			return err
		} else if _, err := io.CopyN(io.NewOffsetWriter(f, part.Offset), content, part.Length); err != nil {
			return err
		}
	}
}
