package audit

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"time"
)

const headLength = 104

func writeHead(file *os.File, p Position) error {
	line := append(bytes.Repeat([]byte(" "), headLength-1), '\n')
	text := p.appendTo(line[:0])
	copy(line[len(text)+1:], sumOf(text))
	_, err := file.WriteAt(line, 0)
	return err
}

// readHead checks its sum, as another process may be halfway through writing it.
func readHead(file *os.File) (_ Position, ok bool) {
	content := make([]byte, headLength)
	_, _ = file.ReadAt(content, 0)
	text, sum, _ := strings.Cut(strings.TrimSpace(string(content)), " ")
	p, err := ParsePosition(text)
	return p, err == nil && sum == sumOf([]byte(text))
}

// headOf passes over a head that is still at the start, which pins nothing.
func headOf(dir, day string) (_ Head, ok bool) {
	file, err := os.Open(dayPath(dir, day, headExtension))
	if err != nil {
		return Head{}, false
	}
	defer file.Close()
	p, ok := readHead(file)
	return Head{day, p}, ok && p.Offset > 0
}

// headIsLost is for a day in which a chained record has been seen. Writers give a day a sound head before any such record,
// so no race or kill leaves it without one.
func headIsLost(dir, day string) bool {
	// One that is being written over is unsound for a moment, but never short.
	for range 10 {
		file, err := os.Open(dayPath(dir, day, headExtension))
		if err != nil {
			return errors.Is(err, fs.ErrNotExist) && !mayHaveExpired(dir, day)
		}
		_, ok := readHead(file)
		size, _ := file.Seek(0, io.SeekEnd)
		if _ = file.Close(); ok {
			return false
		} else if size < headLength {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return !mayHaveExpired(dir, day)
}

// endsChained reports whether one of a day's last lines has a link.
func endsChained(dir, day string) bool {
	file, err := os.Open(dayPath(dir, day, extension))
	if err != nil {
		return false
	}
	defer file.Close()
	tail := make([]byte, 4<<10)
	n, _ := file.ReadAt(tail, max(0, Size(dir, day)-int64(len(tail))))
	return regexp.MustCompile(chainKey + `\d+:\w+"` + sumKey + `\w+"}\n`).Match(tail[:n])
}
