package sabotage

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestEachFaultIsWhatItSays(t *testing.T) {
	Run(t, func(disk Disk) {
		dir := testkit.Dir(t, "-- old --\nsome text to free\n")
		file := filepath.Join(dir, "new")
		write := func(path string) error { return os.WriteFile(path, []byte("12345678"), 0o600) }
		expect := func(err, want error, text string) {
			t.Helper()
			if !errors.Is(err, want) || testkit.Read(file) != text {
				t.Errorf("got %v and %q, want %v and %q", err, testkit.Read(file), want, text)
			}
		}
		disk.Break(t, Plan{dir, Fail, 2})
		elsewhere, first := write(dir+"2"), write(file)
		expect(first, syscall.EIO, "")
		expect(errors.Join(elsewhere, write(file)), nil, "12345678")
		if r := disk.Mend(t); r.Hit != "write "+file {
			t.Errorf("%+v", r)
		}

		_ = os.Remove(file)
		disk.Break(t, Plan{dir, Full, 2})
		expect(write(file), syscall.ENOSPC, "1234")
		expect(os.Mkdir(filepath.Join(dir, "folder"), 0o700), syscall.ENOSPC, "1234")
		expect(errors.Join(os.Remove(filepath.Join(dir, "old")), write(file)), nil, "12345678")

		disk.Break(t, Plan{dir, Kill, 1})
		if err := exec.Command("rm", file).Run(); err == nil || err.Error() != "signal: killed" || testkit.Read(file) == "" {
			t.Errorf("rm ended with %v", err)
		}
	})
}
