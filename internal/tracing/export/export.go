// Package export sends the process's spans to an OTLP collector over HTTP, if the OTEL_* variables ask for that.
package export

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"github.com/hashicorp/go-hclog"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"golang.org/x/time/rate"
)

// flushTime is the most that a collector can add to a command.
const flushTime = 2 * time.Second

// Start sets the global tracer provider, and returns what to call at exit.
// Any trouble is only a warning: the variables are often meant for the agent that started us.
func Start(version string, log hclog.Logger) (flush func()) {
	endpoint, err := destination()
	if err != nil {
		log.Warn("tracing is off: " + err.Error())
	}
	if endpoint == "" {
		return func() {}
	}
	seldom := rate.Sometimes{First: 3, Interval: time.Minute} // a dead collector fails every batch
	warn := func(err error) { seldom.Do(func() { log.Warn("tracing: " + err.Error()) }) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	otel.SetLogger(logr.New(redactingLogger{log}))

	ctx := context.Background()
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(endpoint))
	if err != nil {
		warn(err)
		return func() {}
	}
	// The provider reads the variables too, and reports what is wrong with them.
	self, _ := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "basisd"),
		attribute.String("service.version", version)), resource.WithTelemetrySDK(), resource.WithFromEnv())
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(self))
	otel.SetTracerProvider(provider)
	return func() {
		ctx, cancel := context.WithTimeout(ctx, flushTime)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			log.Warn("tracing: the collector did not take the last spans within " + flushTime.String())
		}
	}
}

// redactingLogger takes the place of the SDK's logger, which prints the value of a header that it cannot parse.
type redactingLogger struct{ log hclog.Logger }

func (d redactingLogger) Error(_ error, step string, _ ...any) {
	d.log.Warn("tracing: could not " + step + ": check the OTEL_* variables")
}

func (redactingLogger) Init(logr.RuntimeInfo)            {}
func (redactingLogger) Enabled(int) bool                 { return false }
func (redactingLogger) Info(int, string, ...any)         {}
func (d redactingLogger) WithValues(...any) logr.LogSink { return d }
func (d redactingLogger) WithName(string) logr.LogSink   { return d }
