package main

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/store/ship"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
	"github.com/basisd/basisd/internal/text/ident"
)

const (
	shippers    = 100
	callsEach   = 1000
	linesAtOnce = 500
)

// shipping has 100 machines send their logs to one server at once, and each send its first batch again, as after a lost answer.
// The floor inserts the same lines into a table with no index.
var shipping = benchmark{name: "ship", measure: func(l *lab) ([]row, error) {
	machines, err := l.logsToShip()
	if err != nil {
		return nil, err
	}
	bare, err := l.bareInserts(slices.Concat(machines...))
	if err != nil {
		return nil, err
	}
	server, err := l.serve([]string{"BASIS_ADMIN_TOKEN=" + modeltest.Key, "BASIS_DATA_DIR=" + filepath.Join(l.home, "server")})
	if err != nil {
		return nil, err
	}
	tenant := server + "v1/tenants/t"
	_, err = post(server+"v1/tenants", `{"id": "t"}`)
	key, keyErr := post(tenant+"/ship-keys", "")
	bodies, encodeErr := encodeAll(machines)
	if err := errors.Join(err, keyErr, encodeErr); err != nil {
		return nil, err
	}
	began, errs := time.Now(), make([]error, shippers)
	var group sync.WaitGroup
	for i, own := range bodies {
		group.Go(func() {
			for _, body := range append(own, own[0]) {
				errs[i] = errors.Join(errs[i], sendLogs(tenant, fmt.Sprint(key["api_key"]), body))
			}
		})
	}
	group.Wait()
	stored := time.Since(began)
	_, _, err = shippedPage(tenant, "") // which waits for the index
	indexed := time.Since(began)
	const calls = shippers * callsEach
	floor := calls / bare.Seconds()
	rows := []row{
		{"stored", calls / stored.Seconds(), floor, perSecond, 0}, {"and indexed", calls / indexed.Seconds(), floor, perSecond, 0},
	}
	return rows, errors.Join(err, errors.Join(errs...), checkShipped(tenant, calls))
}}

func (l *lab) logsToShip() (machines [][]ship.Batch, _ error) {
	for i := range shippers {
		dir, id := filepath.Join(l.home, fmt.Sprint("machine", i)), ident.New()
		if err := logCalls(dir, callsEach, time.Second); err != nil {
			return nil, err
		}
		var lines []audit.Line
		days, _ := audit.Days(dir)
		for _, day := range days {
			for line, err := range audit.Follow(dir, day, audit.Cursor{}) {
				if err != nil {
					return nil, err
				}
				lines = append(lines, line)
			}
		}
		var batches []ship.Batch
		for some := range slices.Chunk(lines, linesAtOnce) {
			batches = append(batches, ship.Batch{Machine: id, Host: fmt.Sprint("laptop", i), User: "bench", Lines: some})
		}
		machines = append(machines, batches)
	}
	return machines, nil
}

func encodeAll(machines [][]ship.Batch) ([][]string, error) {
	bodies := make([][]string, len(machines))
	for i, batches := range machines {
		for _, b := range batches {
			body, err := ship.Encode(b)
			if err != nil {
				return nil, err
			}
			bodies[i] = append(bodies[i], string(body))
		}
	}
	return bodies, nil
}

func (l *lab) bareInserts(batches []ship.Batch) (time.Duration, error) {
	db, err := database.Open(l.ctx, filepath.Join(l.home, "bare", database.Name))
	if err != nil {
		return 0, err
	}
	defer db.Close()
	_, err = db.Exec(l.ctx, `CREATE TABLE bare (machine TEXT, line BLOB)`)
	began := time.Now()
	for _, b := range batches {
		var rows [][]any
		for _, line := range b.Lines {
			rows = append(rows, []any{b.Machine, line.Text})
		}
		err = errors.Join(err, db.Write(l.ctx, func(tx *sql.Tx) error { return database.InsertAll(l.ctx, tx, `bare`, rows) }))
	}
	return time.Since(began), err
}

// sendLogs tries again while the server is busy, as the shipper does.
func sendLogs(tenant, key, body string) error {
	for {
		response, err := request("POST", tenant+"/logs", body, "Authorization", "Bearer "+key, "Content-Type", ship.Protobuf)
		if err != nil {
			return err
		}
		answer, _ := io.ReadAll(response.Body)
		if _ = response.Body.Close(); response.StatusCode == http.StatusOK {
			return nil
		} else if response.StatusCode != http.StatusTooManyRequests {
			return fmt.Errorf("%s: %s", response.Status, answer)
		}
		time.Sleep(time.Second)
	}
}

func shippedPage(tenant, cursor string) (calls []audit.Call, next string, _ error) {
	response, err := request("GET", tenant+"/calls?from=machines&limit=1000&cursor="+cursor, "")
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	var page struct {
		Calls []audit.Call
		Next  string
	}
	err = json.NewDecoder(response.Body).Decode(&page)
	return page.Calls, page.Next, err
}

// checkShipped fails if a call was lost or doubled, or lost its outcome.
func checkShipped(tenant string, want int) error {
	seen := map[string]bool{}
	for cursor, more := "", true; more; more = cursor != "" {
		calls, next, err := shippedPage(tenant, cursor)
		if cursor = next; err != nil {
			return err
		}
		for _, c := range calls {
			if seen[c.ID] || c.Outcome != "ok" && c.Outcome != "denied" {
				return fmt.Errorf("the call %s is there twice, or is %s", c.ID, c.Outcome)
			}
			seen[c.ID] = true
		}
	}
	if len(seen) != want {
		return fmt.Errorf("the server has %d calls, of %d", len(seen), want)
	}
	return nil
}
