package export

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
)

const defaultEndpoint = "http://localhost:4318"

// destination returns the URL that spans go to, or "" for none. The SDK reads every other variable.
func destination() (string, error) {
	exporters := strings.Split(strings.ToLower(strings.ReplaceAll(os.Getenv("OTEL_TRACES_EXPORTER"), " ", "")), ",")
	named := slices.Contains(exporters, "otlp")
	variable, endpoint := setting("ENDPOINT")
	switch {
	case strings.EqualFold(strings.TrimSpace(os.Getenv("OTEL_SDK_DISABLED")), "true"), slices.Contains(exporters, "none"):
		return "", nil
	case !named && exporters[0] != "":
		return "", fmt.Errorf("OTEL_TRACES_EXPORTER is %q, and basisd has only otlp: set it to otlp or none", strings.Join(exporters, ","))
	case !named && endpoint == "":
		return "", nil
	case endpoint == "":
		endpoint = defaultEndpoint
	}
	if variable, protocol := setting("PROTOCOL"); !slices.Contains([]string{"", "http/protobuf", "http/json"}, protocol) {
		return "", fmt.Errorf("%s is %q, and basisd sends OTLP over HTTP only, not gRPC: "+
			"set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf, and use the collector's HTTP port, usually 4318", variable, protocol)
	}
	// Given a bad URL, the exporter would send to its default. The value is not shown, since it may hold a key.
	u, err := url.Parse(endpoint)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("%s is not an http or https URL, and basisd sends OTLP over HTTP only, not gRPC: write it like %s",
			variable, defaultEndpoint)
	}
	if u.Path == "" {
		u.Path = "/"
	}
	if !strings.Contains(variable, "TRACES") {
		u = u.JoinPath("v1/traces")
	}
	return u.String(), nil
}

// setting returns an exporter's variable, in its form for traces if that is set.
func setting(name string) (variable, value string) {
	for _, variable = range []string{"OTEL_EXPORTER_OTLP_TRACES_" + name, "OTEL_EXPORTER_OTLP_" + name} {
		if value = strings.TrimSpace(os.Getenv(variable)); value != "" {
			break
		}
	}
	return variable, value
}
