package child

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

func cannotStart(c Command, err error) error {
	return fmt.Errorf("cannot start %s: %s", c.Name, c.shorten(c.Secrets.Hide(explain(c, err))))
}

// explain says why a program did not start. The kernel's own word misleads:
// "no such file" may mean the folder, the program or its interpreter.
func explain(c Command, err error) string {
	if why := c.Check(); why != nil {
		return why.Error()
	}
	interpreter, isScript := strings.CutPrefix(c.firstLine(), "#!")
	switch {
	case errors.Is(err, syscall.E2BIG):
		return "its arguments are too long for the system: pass large values on standard input"
	case errors.Is(err, syscall.EAGAIN):
		return "the limit on processes is reached: try again when other programs have ended"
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

// Check reports what can be seen to be wrong with the program or its folder, without starting it.
func (c Command) Check() error {
	problem := ""
	switch info, err := c.Files().Stat(c.Path); {
	case errors.Is(err, fs.ErrNotExist) && strings.Contains(c.Name, " "):
		problem = c.Path + " does not exist: give each argument its own place in the list"
	case errors.Is(err, fs.ErrNotExist):
		problem = c.Path + " does not exist"
	case err != nil:
		problem = err.Error()
	case !info.Mode().IsRegular():
		problem = c.Path + " is not a regular file"
	case info.Mode()&0o111 == 0:
		problem = c.Path + " is not executable: run chmod +x on it"
	}
	if info, err := c.Files().Stat(c.Dir); c.Dir != "" && (err != nil || !info.IsDir()) {
		problem = "its working folder " + c.Dir + " does not exist"
	}
	if problem == "" {
		return nil
	}
	return errors.New(c.shorten(c.Secrets.Hide(problem)))
}

// shorten writes the paths in the command's root from there.
func (c Command) shorten(text string) string {
	if c.Root == "" {
		return text
	}
	return strings.ReplaceAll(text, c.Root+"/", "./")
}

// format foresees Linux's refusal of a file that is no program, or of a script with no interpreter.
func (c Command) format() error {
	line := c.firstLine()
	rest, isScript := strings.CutPrefix(line, "#!")
	words := strings.FieldsFunc(rest, func(r rune) bool { return r == ' ' || r == '\t' })
	switch {
	case strings.HasPrefix(line, "\x7fELF"):
	case !isScript || len(words) == 0:
		return syscall.ENOEXEC
	case filepath.IsAbs(words[0]):
		_, err := c.Files().Stat(words[0])
		return err
	}
	return nil
}

func (c Command) firstLine() string {
	f, err := c.Files().Open(c.Path)
	if err != nil {
		return ""
	}
	defer f.Close()
	line, _ := bufio.NewReaderSize(f, 256).ReadSlice('\n')
	return strings.TrimSuffix(string(line), "\n")
}
