package sabotage

import "golang.org/x/sys/unix"

// SQLite's C library prefers the older calls, where there are any.
func init() {
	shapes[unix.SYS_OPEN] = shape{"open", none, 0, opens}
	shapes[unix.SYS_STAT] = shape{"stat", none, 0, looks}
	shapes[unix.SYS_LSTAT] = shape{"lstat", none, 0, looks}
	shapes[unix.SYS_ACCESS] = shape{"access", none, 0, looks}
	shapes[unix.SYS_READLINK] = shape{"readlink", none, 0, looks}
	shapes[unix.SYS_UNLINK] = shape{"unlink", none, 0, removes}
}
