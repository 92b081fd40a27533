package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/store/ship"
	"github.com/basisd/basisd/internal/text/plural"
)

func (a *app) logShipCommand() *cobra.Command {
	var follow, again bool
	c := &cobra.Command{
		Use:   "ship",
		Short: "Send the audit log to a server, a collector or a SIEM",
		Long: `Sends what is new in your audit log, of every workspace, as OTLP logs over HTTP.
OTEL_EXPORTER_OTLP_LOGS_ENDPOINT says where, and OTEL_EXPORTER_OTLP_LOGS_HEADERS
gives the key. The other OTEL_EXPORTER_OTLP_* variables apply too.`,
		Example: "  basisd log ship\n  basisd log ship -f",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return a.shipLog(c.Context(), follow, again) },
	}
	c.Flags().BoolVarP(&follow, "follow", "f", false, "go on to send records as they are written, and retry after a failure")
	c.Flags().BoolVar(&again, "again", false, "send what has been sent before too, as after the receiver was restored from a backup")
	return c
}

func (a *app) shipLog(ctx context.Context, follow, again bool) error {
	to, err := ship.EndpointFrom(os.Getenv)
	if err != nil {
		return usagef("%v", err)
	}
	dataDir, err := folders.Data()
	if err != nil {
		return err
	}
	s := &ship.Shipper{DataDir: dataDir, To: to, Version: version(), Again: again, Log: a.log}
	if follow {
		fmt.Fprintf(a.stderr, "Shipping the log to %s.\n", to)
		s.Follow(ctx)
		return nil
	}
	sent, err := s.Once(ctx)
	if err == nil || sent.Lines > 0 {
		fmt.Fprintf(a.stdout, "Shipped %s to %s.\n", plural.Count(sent.Lines, "record"), to)
	}
	if err == nil && sent.Lost > 0 {
		return fmt.Errorf("%s did not arrive, and will be sent again only with --again", plural.Count(sent.Lost, "record"))
	}
	return err
}
