package tenancy

import (
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics has no label that a tenant chooses: anyone may read them, and their number must not grow.
type metrics struct {
	registry               *prometheus.Registry
	calls, decisions, runs *prometheus.CounterVec
	hookFailures, tokens   prometheus.Counter
	durations              prometheus.Histogram
}

func newMetrics(runs, workspaces func() int) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, count func() int) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(count()) })
	}
	gauge("basisd_runs_active", "Runs that are going.", runs)
	gauge("basisd_workspaces_open", "Sessions whose workspace is open.", workspaces)
	return &metrics{
		registry:     registry,
		calls:        counters("basisd_calls_total", "Calls, by the kind of tool and how they ended.", "source", "outcome"),
		decisions:    counters("basisd_decisions_total", "Answers of hooks and approvers.", "event", "decision"),
		runs:         counters("basisd_runs_total", "Runs, by how they ended.", "status"),
		hookFailures: counters("basisd_hook_failures_total", "Hooks that could not answer.").WithLabelValues(),
		tokens:       counters("basisd_tokens_total", "Tokens of every kind.").WithLabelValues(),
		durations: add.NewHistogram(prometheus.HistogramOpts{
			Name: "basisd_call_duration_seconds", Help: "Calls' time, with their hooks and approvals.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 10),
		}),
	}
}

func (m *metrics) observe(o host.Observation) {
	source, _, _ := strings.Cut(strings.TrimPrefix(o.Tool.Source, "global:"), ":")
	m.calls.WithLabelValues(source, string(o.Outcome)).Inc()
	m.durations.Observe(o.Duration.Seconds())
	for _, step := range o.Steps {
		if !step.Rule || step.Decision != hooks.Allow {
			m.decisions.WithLabelValues(string(step.Event), string(step.Decision)).Inc()
		}
		if step.Decision == hooks.Failed && (step.Event == hooks.PreToolUse || step.Event == hooks.PostToolUse) {
			m.hookFailures.Inc()
		}
	}
}

// Metrics returns what there is for Prometheus.
func (s *Service) Metrics() prometheus.Gatherer { return s.metrics.registry }
