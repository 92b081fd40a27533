package audit

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
)

// dayFile is a day's records, open for adding to. Each line is one write to a file
// opened for appending, which is what keeps many processes' lines whole.
type dayFile struct {
	dir, day string
	file     *os.File
	opened   fs.FileInfo // of file
	head     *os.File

	end      Position // of the last line that we have seen
	pinned   bool     // the head has been written, so the day's chain has begun
	headLost bool     // records were found with no head, and the next must say so
	listed   []string // the policies that are known to be in the day's list
}

func openDay(dir, day string, flags int) (_ *dayFile, err error) {
	f := &dayFile{dir: dir, day: day}
	// The head comes first, so that no backup has a chain without one.
	if f.head, err = os.OpenFile(dayPath(dir, day, headExtension), os.O_RDWR|flags, 0o600); err != nil {
		return nil, err
	}
	var ok bool
	if f.end, ok = readHead(f.head); ok {
		f.pinned = f.end.Offset > 0
	} else if f.end = (Position{}); flags&os.O_CREATE != 0 {
		if err := f.beginHead(); err != nil {
			f.close()
			return nil, err
		}
	}
	if f.file, err = os.OpenFile(dayPath(dir, day, extension), os.O_RDWR|os.O_APPEND|flags, 0o600); err == nil {
		f.opened, err = f.file.Stat()
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

// beginHead leaves a lost head as it is, to be evidence until a record has taken that over.
func (f *dayFile) beginHead() error {
	if !endsChained(f.dir, f.day) {
		return writeHead(f.head, Position{})
	}
	f.headLost = headIsLost(f.dir, f.day)
	return nil
}

func (f *dayFile) close() {
	if f != nil {
		_, _ = f.file.Close(), f.head.Close()
	}
}

// catchUp reads what other processes have added. If the file was cut short, end stays beyond it, and the next link shows that for good.
func (f *dayFile) catchUp() error {
	if head, ok := readHead(f.head); ok && head.Offset > f.end.Offset {
		f.end, f.pinned = head, true
	}
	return f.readOn()
}

func (f *dayFile) readOn() error {
	if !f.opened.Mode().IsRegular() { // a device may have no end
		return nil
	}
	for line, err := range linesOf(f.file, f.day, f.end) {
		if err != nil {
			return err
		}
		f.end = line.End
	}
	return nil
}

func (f *dayFile) link(object []byte) []byte {
	var after Head
	if !f.pinned {
		days, _ := daysWith(f.dir, headExtension)
		earlier, _ := slices.BinarySearch(days, f.day)
		for _, day := range slices.Backward(days[:earlier]) {
			if head, ok := headOf(f.dir, day); ok {
				after = head
				break
			}
		}
	}
	if f.headLost = f.headLost && headIsLost(f.dir, f.day); f.headLost {
		object = append(object[:len(object)-1], headLostField+"}"...)
	}
	return linked(object, f.end, after)
}

func (f *dayFile) write(line []byte) error {
	// Not File.Write: it would finish a short write with a second one, after some other process's line.
	n, err := syscall.Write(int(f.file.Fd()), line)
	if err == nil && n < len(line) {
		err = syscall.ENOSPC
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", f.file.Name(), err)
	}
	switch landed, _ := f.file.Seek(0, io.SeekCurrent); {
	case landed == f.end.Offset+int64(len(line)):
		if f.end = f.end.After(line); f.pin() {
			return nil
		}
	case landed < f.end.Offset+int64(len(line)): // the line has recorded a cut, and the chain goes on from what is left
		f.end = Position{}
		_ = writeHead(f.head, f.end)
	}
	f.pinEnd()
	return nil
}

// pinEnd gives up if the file keeps growing, since those who are writing it will pin it.
func (f *dayFile) pinEnd() {
	for range 3 {
		if f.catchUp() != nil || f.pin() {
			return
		}
	}
}

// pin writes the head, without which the last lines could be cut unnoticed. One that lags is still true, so a failure loses little.
// It reports whether that is still the file's end: if not, it may have written over a later head.
func (f *dayFile) pin() (atEnd bool) {
	_ = writeHead(f.head, f.end)
	f.pinned = true
	size, _ := f.file.Seek(0, io.SeekEnd)
	return size == f.end.Offset
}

// hasListed reports whether a record of this day has the names of a policy's rules.
func (f *dayFile) hasListed(digest string) bool {
	if !slices.Contains(f.listed, digest) {
		f.listed = strings.Fields(readSetting(f.dir, f.day+policiesExtension))
	}
	return slices.Contains(f.listed, digest)
}

// noteListed may fail: the next record then lists them again.
func (f *dayFile) noteListed(digest string) {
	if digest == "" {
		return
	}
	if file, err := os.OpenFile(dayPath(f.dir, f.day, policiesExtension), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = file.WriteString(digest + "\n")
		_ = file.Close()
	}
}
