package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

const (
	readTargetMiB = 100
	readFileSize  = 1 << 30
	readLine      = "A line of a log file, which with its newline has just 64 bytes.\n"
)

// withRead adds the benchmark "read" to those that others runs. It has its own table, since its target is memory.
func withRead(others func(names []string) error) func(names []string) error {
	return func(names []string) error {
		rest := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "read" })
		switch {
		case len(names) > 0 && len(rest) == len(names):
			return others(names)
		case len(names) > 0 && len(rest) == 0:
			return reportRead()
		}
		return errors.Join(others(rest), reportRead())
	}
}

// reportRead has `basisd call read_file` fetch the end of 1 GiB of short lines, and of one line as long.
func reportRead() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l, err := newLab(ctx)
	if err != nil {
		return err
	}
	defer l.close()

	const lines = readFileSize / len(readLine)
	fmt.Printf("%-10s %9s %9s %9s\n", "read", "peak, MiB", "target", "seconds")
	for _, r := range []struct{ name, unit, arguments, want string }{
		{"lines", readLine, fmt.Sprintf(`"start": %d`, lines-1), fmt.Sprintf("%d\t%s%d\t%[2]s", lines-1, readLine, lines)},
		{"one line", "01234567", fmt.Sprintf(`"offset": %d`, readFileSize-3), "1\t567\n"},
	} {
		if err := fill(filepath.Join(l.home, "big"), r.unit); err != nil {
			return err
		}
		call, began := l.basisd("call", "read_file", `{"path": "big", `+r.arguments+`}`), time.Now()
		got, err := call.Output()
		if err != nil {
			return fmt.Errorf("read: %w", err)
		}
		if string(got) != r.want {
			return fmt.Errorf("read: got %.200q, want %q", got, r.want)
		}
		peak := peakMiB(call.ProcessState)
		fmt.Printf("%-10s %9.1f %9d %9.1f\n", r.name, peak, readTargetMiB, time.Since(began).Seconds())
		if peak >= readTargetMiB {
			return errors.New("missed the target: read")
		}
	}
	return nil
}

// fill writes a file of readFileSize bytes, by repeating a unit whose length divides that.
func fill(path, unit string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	block := bytes.Repeat([]byte(unit), 1<<20/len(unit))
	for written := 0; written < readFileSize && err == nil; written += len(block) {
		_, err = f.Write(block)
	}
	return errors.Join(err, f.Close())
}

// peakMiB is the most memory that a process had resident.
func peakMiB(process *os.ProcessState) float64 {
	peak := float64(process.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak / (1 << 20) // in bytes there, and KiB on Linux
	}
	return peak / (1 << 10)
}
