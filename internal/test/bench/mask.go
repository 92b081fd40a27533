package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/policy/secret"
)

// masking is how fast the redact hook's scanner masks source code that has some secrets in it, with 20 values from a .env file.
var masking = benchmark{name: "mask", measure: measureMasking}

// someSecrets is the usual way to do it: one regular expression. It knows fewer formats than the scanner does.
const someSecrets = `\b(?:gh[pousr]_\w{30,}|github_pat_\w{40,}|glpat-[\w.-]{20,}|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{35}|sk-[\w-]{32,}|` +
	`xox[bpars]-[\w-]{20,}|[sr]k_(?:live|test)_\w{20,}|npm_\w{36}|hf_\w{34}|eyJ[\w-]+\.eyJ[\w-]+\.[\w-]{16,})|` +
	`://[^\s/:@]*:[^\s/@]+@|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+`

func measureMasking(*lab) ([]row, error) {
	dir, err := os.MkdirTemp("", "mask")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	settings, expression := "", someSecrets
	var values []string
	for i := range 20 {
		values = append(values, fmt.Sprintf("%c%cr-value-%d-made-up", 'a'+i, "aeiou"[i%5], i))
		settings, expression = settings+fmt.Sprintf("SECRET_%d=%s\n", i, values[i]), expression+"|"+values[i]
	}
	if err := os.WriteFile(filepath.Join(dir, ".env"), []byte(settings), 0o600); err != nil {
		return nil, err
	}
	text, planted, err := codeWith(append(values, "ghp_"+strings.Repeat("a1B2", 9)))
	if err != nil {
		return nil, err
	}
	checked := func(mask func(string) string) step {
		return func() error {
			if n := strings.Count(mask(text), "planted [redacted"); n < planted {
				return fmt.Errorf("%d of %d secrets were masked", n, planted)
			}
			return nil
		}
	}
	scanner, baseline := new(secret.Source).Scanner(dir), regexp.MustCompile(expression)
	times, err := turns{5, 1}.medians(time.Microsecond, checked(scanner.Mask),
		checked(func(text string) string { return baseline.ReplaceAllLiteralString(text, "[redacted]") }))
	if err != nil {
		return nil, err
	}
	ours, theirs := float64(len(text))/times[0], float64(len(text))/times[1]
	return []row{{"", ours, 200, "MB/s", 1}, {"against regexp", ours, theirs, "MB/s", 0}}, nil
}

// codeWith returns the source of Go's net/http, with one of the secrets after each file.
func codeWith(secrets []string) (text string, planted int, err error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return "", 0, err
	}
	files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(root)), "src/net/http/*.go"))
	var b strings.Builder
	for i, file := range files {
		code, err := os.ReadFile(file)
		if err != nil {
			return "", 0, err
		}
		fmt.Fprintf(&b, "%splanted %s\n", code, secrets[i%len(secrets)])
	}
	return b.String(), len(files), nil
}
