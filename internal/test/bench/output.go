package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/basisd/basisd/internal/test/testkit/modeltest"
	"github.com/basisd/basisd/tool"
)

// largeOutput is a server's peak memory, over calls that each return the most that a program may print.
var largeOutput = benchmark{name: "output", measure: func(l *lab) (rows []row, err error) {
	for _, c := range []struct {
		name, command string
		atOnce        int
		least         int64 // bytes in the reply
		allowanceMiB  float64
	}{
		{"text", "seq 9999999", 1, tool.MaxOutput, 150}, {"binary", "cat /dev/urandom", 1, 100, 150},
		{"text, 8 at once", "seq 9999999", 8, tool.MaxOutput, 600}, {"binary, 8 at once", "cat /dev/urandom", 8, 100, 600},
	} {
		server := l.basisd("serve", "--addr", "127.0.0.1:0", "--sandbox", "none")
		server.Env = append(server.Env, "BASIS_ADMIN_TOKEN="+modeltest.Key)
		address, err := l.listen(server)
		if err != nil {
			return nil, err
		}
		tenant := fmt.Sprint("t", len(rows))
		_, tenantErr := post(fmt.Sprint(address, "v1/tenants"), fmt.Sprintf(`{"id": %q}`, tenant))
		sessions := fmt.Sprint(address, "v1/tenants/", tenant, "/sessions")
		made, sessionErr := post(sessions, "")
		errs := make([]error, c.atOnce)
		var calls sync.WaitGroup
		for i := range errs {
			input := fmt.Sprintf(`{"argv": ["sh", "-c", "%s | head -c %d"]}`, c.command, tool.MaxOutput)
			calls.Go(func() {
				errs[i] = fetchAtLeast(c.least, fmt.Sprint(sessions, "/", made["session_id"], "/tools/execute"), input)
			})
		}
		calls.Wait()
		peak, err := memoryKiB(server, "VmHWM")
		if err = errors.Join(append(errs, tenantErr, sessionErr, err)...); err != nil {
			return nil, err
		}
		rows = append(rows, row{c.name, peak / 1024, c.allowanceMiB, "MiB", 1})
	}
	return rows, nil
}}

func fetchAtLeast(least int64, url, body string) error {
	response, err := request(http.MethodPost, url, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	size, err := io.Copy(io.Discard, response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || size < least) {
		err = fmt.Errorf("%s, with %d bytes", response.Status, size)
	}
	return err
}
