package audit

import (
	"bytes"
	"errors"
	"io/fs"
	"iter"
	"os"
	"slices"
	"time"
)

// Recent yields the decisions of the days from since onwards, the last first. It reads only as far back as it is asked to.
func Recent(dir string, since time.Time) iter.Seq2[Call, error] {
	return func(yield func(Call, error) bool) {
		days, err := Days(dir)
		more := true
		for _, day := range slices.Backward(days) {
			if err != nil || !more || day < dayOf(since) {
				break
			}
			err = eachLineBack(dayPath(dir, day, extension), func(text []byte) bool {
				if r := Decode(text); r != nil && r.Known() == nil && r.Begins() && !r.Waiting {
					more = yield(r.Call, nil)
				}
				return more
			})
		}
		if err != nil {
			yield(Call{}, err)
		}
	}
}

func eachLineBack(path string, fn func(text []byte) (more bool)) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) { // retention has just taken it
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	var held []byte // the bytes from start up to the line last given
	for start := info.Size(); start > 0 || len(held) > 0; {
		cut := bytes.LastIndexByte(bytes.TrimSuffix(held, []byte("\n")), '\n') + 1
		if cut == 0 && start > 0 {
			block := make([]byte, min(start, int64(max(len(held), 64<<10))))
			start -= int64(len(block))
			if _, err := f.ReadAt(block, start); err != nil {
				return err
			}
			held = append(block, held...)
			continue
		}
		if !fn(held[cut:]) {
			return nil
		}
		held = held[:cut]
	}
	return nil
}
