package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

const (
	readAllowanceMiB = 100
	readFileSize     = 1 << 30
	readLine         = "A line of a log file, which with its newline has just 64 bytes.\n"
)

// readHugeFile fetches the end of 1 GiB of short lines, and of one line as long. An allowance stands in for a floor.
var readHugeFile = benchmark{name: "read", measure: func(l *lab) (rows []row, err error) {
	const lines = readFileSize / len(readLine)
	for _, r := range []struct{ name, unit, arguments, want string }{
		{"short lines", readLine, fmt.Sprintf(`"start": %d`, lines-1), fmt.Sprintf("%d\t%s%d\t%[2]s", lines-1, readLine, lines)},
		{"one line", "01234567", fmt.Sprintf(`"skip_bytes": %d`, readFileSize-3), "1\t567\n"},
	} {
		if err := fill(filepath.Join(l.home, "big"), r.unit); err != nil {
			return nil, err
		}
		call := l.basisd("call", "read_file", `{"path": "big", `+r.arguments+`}`)
		if err := prints(call, r.want); err != nil {
			return nil, err
		}
		rows = append(rows, row{r.name, peakMiB(call.ProcessState), readAllowanceMiB, "MiB", 1})
	}
	return rows, nil
}}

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
