package console

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/basisd/basisd/internal/builtin"
)

// readable is a result as a person reads it: for execute, what the program printed. One that is cut or rewritten stays as it is.
func readable(tool, output string) string {
	var ran struct {
		Code           *int `json:"exit_code"`
		Stdout, Stderr string
		TimedOut       bool `json:"timed_out"`
	}
	if tool != builtin.Execute || json.Unmarshal([]byte(output), &ran) != nil || ran.Code == nil {
		return output
	}
	var b strings.Builder
	for _, stream := range [][2]string{{"", ran.Stdout}, {"[stderr]\n", ran.Stderr}} {
		if stream[1] != "" {
			b.WriteString(stream[0] + strings.TrimSuffix(stream[1], "\n") + "\n")
		}
	}
	if ran.TimedOut {
		return b.String() + "[timed out]"
	}
	return fmt.Sprintf("%s[exit code %d]", &b, *ran.Code)
}

// exitCode is that of a call of execute, which is "ok" whatever its program made of it.
func exitCode(tool, output string) (code int) {
	if tool == builtin.Execute {
		_, _ = fmt.Sscanf(output, `{"exit_code":%d`, &code)
	}
	return code
}
