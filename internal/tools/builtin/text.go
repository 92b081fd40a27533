package builtin

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/basisd/basisd/internal/text/plural"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// binaryWindow is how far into a file a NUL makes it binary.
const binaryWindow = 8 << 10

func isBinary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), binaryWindow)], 0) >= 0 }

// text is a file as a stream of valid UTF-8. It holds one page, however long the file or its lines.
type text struct {
	ctx    context.Context
	stream *bufio.Reader
}

func newText(ctx context.Context, file io.Reader) text {
	decoder := transform.Chain(unicode.BOMOverride(transform.Nop), unicode.UTF8.NewDecoder())
	return text{ctx, bufio.NewReaderSize(transform.NewReader(bufio.NewReaderSize(file, pageSize), decoder), pageSize)}
}

// ahead returns the next n bytes, or as many as are left, without passing them.
func (t text) ahead(n int) ([]byte, error) {
	data, err := t.stream.Peek(n)
	if err == nil || errors.Is(err, io.EOF) {
		err = context.Cause(t.ctx)
	}
	return data, err
}

// pass moves past bytes that ahead has returned.
func (t text) pass(n int) { _, _ = t.stream.Discard(n) }

// seek moves from the start of the text to so many bytes into a line.
func (t text) seek(line, skip integer) error {
	if err := t.seekLine(line); err != nil {
		return err
	}
	for left := skip; ; {
		data, err := t.ahead(pageSize)
		if err != nil {
			return err
		}
		data, _, ended := bytes.Cut(data, []byte("\n"))
		switch size := integer(len(data)); {
		case left < size && !utf8.RuneStart(data[left]):
			return fmt.Errorf("skip_bytes=%d is in the middle of a character: use the value from the notice", skip)
		case left < size || left == 0 && size == 0:
			t.pass(int(left))
			return nil
		case ended || size == 0:
			return fmt.Errorf("line %d ends before skip_bytes=%d: leave that out to read the line from its start", line, skip)
		default:
			t.pass(len(data))
			left -= size
		}
	}
}

func (t text) seekLine(line integer) error {
	var passed, begun integer // lines; they differ in the middle of one
	for {
		data, err := t.ahead(pageSize)
		switch {
		case err != nil:
			return err
		case len(data) == 0:
			return fmt.Errorf("it has only %s, so start cannot be %d", plural.Count(int(begun), "line"), line)
		case passed == line-1:
			return nil
		}
		for part := range bytes.Lines(data) {
			t.pass(len(part))
			if begun = passed + 1; part[len(part)-1] == '\n' {
				passed++
			}
			if passed == line-1 {
				break
			}
		}
	}
}
