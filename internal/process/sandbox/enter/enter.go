// Package enter is the step between basisd and a program that Landlock confines. Landlock
// binds the process that asks for it, so basisd starts itself again, and that process asks and becomes the program.
//
// It acts as it is initialised. It imports nothing above package syscall, so that Go initialises it before all that is slow.
package enter

// Variable marks such a process, and is its limit on memory in bytes, or 0.
// It reads its orders from descriptor 3, each ended by a NUL: the folder,
// the program, the number of arguments, those, and the variables. Descriptor 5 is the ruleset.
// On descriptor 4 it writes a zero byte, and then an errno if it fails.
const Variable = "BASIS_ENTER_LANDLOCK"
