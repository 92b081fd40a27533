package pluginhost

import (
	"github.com/basisd/basisd/internal/child"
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
	log     hclog.Logger
	secrets child.Secrets
	tail    *child.Tail
}

func (w logWriter) Write(b []byte) (int, error) {
	if w.tail != nil {
		_, _ = w.tail.Write(b)
	}
	w.log.Debug("printed", "text", w.secrets.Quote(b))
	return len(b), nil
}
