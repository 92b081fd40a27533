package copies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Options bound a copy.
type Options struct {
	MaxBytes int64    // 0 is 50 MiB
	MaxFiles int      // files and links, and separately folders; 0 is 20,000
	Never    []string // folders never copied: a source in one is refused, and one in a source is skipped

	// OnProgress is called on Make's goroutine, at most ten times a second and once at the end.
	OnProgress func(files int, bytes int64)
}

// Report is what a copy holds.
type Report struct {
	Files   int
	Bytes   int64
	Skipped []string // relative paths; the first 100
}

// Make copies a source into two new folders, which share no file. On an error it leaves neither.
func Make(ctx context.Context, s Spec, work, snapshot string, o Options) (_ Report, err error) {
	if s.source == "" {
		return Report{}, errors.New("copies: the spec did not come from Parse")
	}
	o.MaxBytes, o.MaxFiles = cmp.Or(o.MaxBytes, 50<<20), cmp.Or(o.MaxFiles, 20_000)
	var made []string
	defer func() {
		for i := 0; err != nil && i < len(made); i++ {
			if left := Remove(made[i]); left != nil {
				err = errors.Join(err, left)
			}
		}
	}()
	for _, dir := range []string{work, snapshot} {
		if dir, err = filepath.Abs(dir); err != nil {
			return Report{}, err
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(dir), 0o700), os.Mkdir(dir, 0o700)); err != nil {
			return Report{}, fmt.Errorf("cannot make a copy: %w", err)
		}
		made = append(made, dir)
	}

	out := newSink(ctx, s.Name, o, made)
	switch s.Kind {
	case Demo:
		err = copyDemo(out, s.source)
	case Git:
		// No copy has this name, and here it goes with the snapshot even if basisd is killed.
		err = clone(ctx, out, s, filepath.Join(made[1], ".git"))
	default:
		err = copyFolder(out, s, made)
	}
	if err = cmp.Or(err, out.close()); err != nil {
		return Report{}, err
	}
	if o.OnProgress != nil {
		o.OnProgress(out.Files, out.Bytes)
	}
	return out.Report, nil
}
