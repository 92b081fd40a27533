package copies

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

// maxLines bounds the memory that comparing lines takes. A longer file goes whole, as a binary one does.
const maxLines = 500_000

// writeChange writes one path in git's patch format. Errors stay in w.
func writeChange(w *bufio.Writer, c change, effort *int) {
	from, to := quote("a/"+c.path), quote("b/"+c.path)
	fmt.Fprintf(w, "diff --git %s %s\n", from, to)
	mode := ""
	switch {
	case c.before.mode == 0:
		from = "/dev/null"
		fmt.Fprintf(w, "new file mode %o\n", c.after.mode)
	case c.after.mode == 0:
		to = "/dev/null"
		fmt.Fprintf(w, "deleted file mode %o\n", c.before.mode)
	case c.before.mode == c.after.mode:
		mode = fmt.Sprintf(" %o", c.after.mode)
	default:
		fmt.Fprintf(w, "old mode %o\nnew mode %o\n", c.before.mode, c.after.mode)
		if c.before.text == c.after.text {
			return
		}
	}
	fmt.Fprintf(w, "index %x..%x%s\n", c.before.id(), c.after.id(), mode)
	switch {
	case c.before.text == c.after.text: // an empty file, added or deleted
	case c.before.binary() || c.after.binary():
		fmt.Fprint(w, "GIT binary patch\n")
		writeLiteral(w, c.after.text)
		writeLiteral(w, c.before.text) // for git apply -R
	default:
		fmt.Fprintf(w, "--- %s\n+++ %s\n", from, to)
		writeHunks(w, slices.Collect(strings.Lines(c.before.text)), slices.Collect(strings.Lines(c.after.text)), effort)
	}
}

func (v version) binary() bool {
	return strings.Contains(v.text, "\x00") || strings.Count(v.text, "\n") > maxLines
}

// id is git's name for the content, which git apply checks for a binary file.
func (v version) id() []byte {
	if v.mode == 0 {
		return make([]byte, sha1.Size)
	}
	h := sha1.New()
	fmt.Fprintf(h, "blob %d\x00", len(v.text))
	writeText(h, v.text)
	return h.Sum(nil)
}

// writeText writes to memory, in pieces so that a large text is not copied whole.
func writeText(w io.Writer, text string) {
	for ; text != ""; text = text[min(len(text), chunk):] {
		_, _ = io.WriteString(w, text[:min(len(text), chunk)])
	}
}

// quote writes a name as a C string unless it is plain. A space counts, since a header has two names on one line.
func quote(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
		return name
	}
	quoted := []byte{'"'}
	for _, b := range []byte(name) {
		switch {
		case b == '"' || b == '\\':
			quoted = append(quoted, '\\', b)
		case b < ' ' || b > '~':
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		default:
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + `"`
}

// A compressor's tables are far larger than most files.
var compressors = sync.Pool{New: func() any {
	z, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed)
	return z
}}

// writeLiteral writes content deflated, in git's base 85: lines of up to 52 bytes, each led by a letter for its length.
func writeLiteral(w *bufio.Writer, text string) {
	const (
		lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		digits  = "0123456789" + lengths + "!#$%&()*+-;<=>?@^_`{|}~"
	)
	var packed bytes.Buffer
	z := compressors.Get().(*zlib.Writer)
	z.Reset(&packed)
	writeText(z, text)
	_ = z.Close()
	z.Reset(nil)
	compressors.Put(z)

	fmt.Fprintf(w, "literal %d\n", len(text))
	for part := range slices.Chunk(packed.Bytes(), len(lengths)) {
		line := append(w.AvailableBuffer(), lengths[len(part)-1])
		for group := range slices.Chunk(part, 4) {
			var padded [4]byte
			copy(padded[:], group)
			n := binary.BigEndian.Uint32(padded[:])
			line = append(line, digits[n/(85*85*85*85)], digits[n/(85*85*85)%85], digits[n/(85*85)%85], digits[n/85%85], digits[n%85])
		}
		_, _ = w.Write(append(line, '\n'))
	}
	_ = w.WriteByte('\n')
}
