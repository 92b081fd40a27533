package pluginhost

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/hashicorp/go-hclog"
)

// quiet demotes go-plugin's remarks on a process's life, which the Client
// reports in its own words. The plugin's own log lines keep their levels.
type quiet struct{ hclog.Logger }

func (q quiet) Info(message string, args ...any)  { q.Debug(message, args...) }
func (q quiet) Warn(message string, args ...any)  { q.Debug(message, args...) }
func (q quiet) Error(message string, args ...any) { q.Debug(message, args...) }

func (q quiet) Named(name string) hclog.Logger {
	if name == runnerName {
		return q.Logger
	}
	return q
}

// logWriter takes what a plugin prints once it is serving.
type logWriter struct {
	log      hclog.Logger
	secrets  child.Secrets
	stderrOf *runner // nil for stdout
}

func (w logWriter) Write(b []byte) (int, error) {
	if w.stderrOf != nil {
		w.stderrOf.process.Remember(b)
	}
	w.log.Debug("printed", "text", w.secrets.Quote(b))
	return len(b), nil
}

// longestLogLine is the most that go-plugin parses as one entry.
const longestLogLine = 64 << 10

// defused marks as plain text each line of JSON that would panic go-plugin's
// parser, and us with it: one whose @message, @level or @timestamp is not a string.
func defused(log io.Reader) io.ReadCloser {
	out, w := io.Pipe()
	go func() {
		defer w.Close()
		for lines := bufio.NewReaderSize(log, longestLogLine); ; {
			line, err := lines.ReadSlice('\n')
			var entry map[string]any
			_ = json.Unmarshal(line, &entry)
			for _, key := range []string{"@message", "@level", "@timestamp"} {
				value, present := entry[key]
				if _, text := value.(string); present && !text {
					_, _ = io.WriteString(w, "printed: ")
					break
				}
			}
			if _, _ = w.Write(line); err != nil && !errors.Is(err, bufio.ErrBufferFull) {
				return
			}
		}
	}()
	return out
}
