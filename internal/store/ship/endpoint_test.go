package ship

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestWhereTheLogGoes(t *testing.T) {
	const base = "ENDPOINT=http://c.test "
	for settings, want := range map[string]string{
		"":                              "Set OTEL_EXPORTER_OTLP_LOGS_ENDPOINT",
		"TRACES_ENDPOINT=http://c.test": "there is no endpoint",
		base:                            "http://c.test/v1/logs map[] 10s",
		"ENDPOINT=https://c.test/otel/ TIMEOUT=5 LOGS_TIMEOUT=250": "https://c.test/otel/v1/logs map[] 250ms",
		base + "LOGS_ENDPOINT=http://b.test":                       "http://b.test/ map",
		base + "HEADERS=a=1 LOGS_HEADERS=b=x%20y+z==,c=,":          "map[B:[x y+z==] C:[]]",
		base + "PROTOCOL=grpc LOGS_PROTOCOL=http/protobuf":         "/v1/logs",
		base + "PROTOCOL=grpc":                                     "not gRPC",
		base + "COMPRESSION=zstd":                                  "to none or gzip",
		base + "TIMEOUT=10s":                                       "not a number of milliseconds",
		base + "HEADERS=a=1,Authorization:" + key:                  "OTLP_HEADERS: header 2 is not NAME=VALUE",
		base + "HEADERS=Authorization:" + key + "==":               "header 1 is not",
		base + "HEADERS=a=%zz" + key:                               "header 1 is not",
		base + "HEADERS=a=%0A" + key:                               "header 1 is not",
		base + "CERTIFICATE=missing":                               "no such file",
		base + "CERTIFICATE=endpoint.go":                           "no certificate in PEM form",
		base + "CLIENT_CERTIFICATE=endpoint.go CLIENT_KEY=" + key:  "must each name a PEM file",
		"LOGS_ENDPOINT=c.test:4317/" + key:                         "LOGS_ENDPOINT is not an http",
	} {
		e, err := endpoint(strings.Fields(settings)...)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(e.url, e.header, e.client.Timeout)
		}
		if !strings.Contains(got, want) || strings.Contains(got, key) {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
}

func TestCertificatesAndTimeout(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); r.Header.Get("Stall") != "" {
			<-r.Context().Done()
		}
	}))
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "pem")
		testkit.Must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	cert := write("CERTIFICATE", server.Certificate().Raw)
	private := write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)))
	all := []string{
		"ENDPOINT=" + server.URL + "/" + key, "CERTIFICATE=" + cert, "CLIENT_CERTIFICATE=" + cert, "CLIENT_KEY=" + private,
		"HEADERS=Stall=yes", "TIMEOUT=50",
	}
	for n, want := range map[int]string{1: "unknown authority", 2: "no answer from " + server.URL, 4: "<nil>", 6: "Timeout"} {
		_, err := must(endpoint(all[:n]...)).send(t.Context(), sample())
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, key) {
			t.Errorf("with %d variables: got %q, want %q", n, got, want)
		}
	}
}
