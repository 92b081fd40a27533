package builtin

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
)

// Readable returns a tool's output as a person reads it. For execute, which is "ok" whatever its program made of it,
// that is what the program printed, and its exit code. Any other output, or one that a hook has replaced, stays as it is.
func Readable(tool, output string) (text string, exitCode int) {
	const absent = math.MinInt
	ran := execution{ExitCode: absent}
	if tool != Execute || json.Unmarshal([]byte(output), &ran) != nil || ran.ExitCode == absent {
		return output, 0
	}
	if ran.Stdout != "" {
		text = strings.TrimSuffix(string(ran.Stdout), "\n") + "\n"
	}
	if ran.Stderr != "" {
		text += "[stderr]\n" + strings.TrimSuffix(string(ran.Stderr), "\n") + "\n"
	}
	if ran.TimedOut {
		return text + "[timed out]", ran.ExitCode
	}
	return fmt.Sprintf("%s[exit code %d]", text, ran.ExitCode), ran.ExitCode
}
