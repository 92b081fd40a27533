package child

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"syscall"
)

// explain says why a program did not start. The kernel's own word misleads:
// "no such file" may mean the folder, the program or its interpreter.
func explain(c Command, err error) string {
	if info, err := os.Stat(c.Dir); c.Dir != "" && (err != nil || !info.IsDir()) {
		return fmt.Sprintf("its working folder %s does not exist", c.Dir)
	}
	if why := Unrunnable(c.Path); why != nil {
		return why.Error()
	}
	interpreter, isScript := strings.CutPrefix(firstLine(c.Path), "#!")
	switch {
	case errors.Is(err, syscall.E2BIG):
		return "its arguments are too long for the system: pass large values on standard input"
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Sprintf("it is not a program for %s/%s: rebuild it or, if it is a script, start it with a #! line",
			runtime.GOOS, runtime.GOARCH)
	case errors.Is(err, fs.ErrNotExist) && isScript && strings.HasSuffix(interpreter, "\r"):
		return "its #! line ends in a carriage return: save it with LF line endings"
	case errors.Is(err, fs.ErrNotExist) && isScript:
		return fmt.Sprintf("its interpreter %q does not exist", strings.TrimSpace(interpreter))
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return err.Error()
}

// Unrunnable reports why the file at path is not a program.
func Unrunnable(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist", path)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", path)
	case info.Mode()&0o111 == 0:
		return fmt.Errorf("%s is not executable: run chmod +x on it", path)
	}
	return nil
}

func firstLine(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	line, _ := bufio.NewReaderSize(f, 256).ReadSlice('\n')
	return strings.TrimSuffix(string(line), "\n")
}
