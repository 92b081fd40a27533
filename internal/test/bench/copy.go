package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/basisd/basisd/internal/server/copies"
)

const (
	copyFiles    = 5000
	copyFileSize = 48 << 20 / copyFiles // on average
)

// copyFolder is copies.Make, which writes a folder and its snapshot, against one cp -a.
var copyFolder = benchmark{name: "copy", measure: func(l *lab) ([]row, error) {
	source := filepath.Join(l.home, "source")
	if err := writeProject(source); err != nil {
		return nil, err
	}
	spec, err := copies.Parse(source, "")
	if err != nil {
		return nil, err
	}
	// Nothing is deleted between turns: ext4 is slow to make files just after it has freed many.
	var made []string
	next := func() string {
		made = append(made, filepath.Join(l.home, fmt.Sprint(len(made))))
		return made[len(made)-1]
	}
	basisd := func() error {
		_, err := copies.Make(l.ctx, spec, next(), next(), copies.Options{})
		return err
	}
	floor := func() error { return prints(l.command("cp", "-a", source, next()), "") }
	times, err := turns{rounds: 7, times: 1}.medians(time.Millisecond, basisd, floor)
	if err != nil {
		return nil, err
	}
	for _, dir := range made[len(made)-3:] {
		if err := prints(l.command("diff", "-rq", source, dir), ""); err != nil {
			return nil, fmt.Errorf("a copy differs from its source: %w", err)
		}
	}
	return []row{{"", times[0], times[1], "ms", 2}}, nil
}}

// writeProject writes 20 files to a folder. One in 20 is large, and those hold over half of the bytes.
func writeProject(dir string) error {
	for i := range copyFiles {
		path := filepath.Join(dir, fmt.Sprint(i/200), fmt.Sprint(i/20), fmt.Sprint(i))
		data := make([]byte, copyFileSize*2/5)
		if i%20 == 0 {
			data = make([]byte, 20*copyFileSize-19*len(data))
		}
		_, _ = rand.Read(data)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
