package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/test/testkit/modeltest"
	"github.com/basisd/basisd/internal/test/testkit/pgtest"
	"github.com/basisd/basisd/internal/text/ident"
)

const (
	clusterClients = 16
	clusterBurst   = 4 // runs by each client, in a new session, since a long history would drown the store's share
	clusterRounds  = 9
)

// clusterRuns holds a node on PostgreSQL against one on SQLite, and a large cluster's queries against a small one's.
var clusterRuns = benchmark{name: "cluster", measure: func(l *lab) ([]row, error) {
	mock := modeltest.StartUnrecorded(func(r modeltest.Request) modeltest.Reply {
		if r.Last().Role == "tool" {
			return modeltest.Reply{Text: r.Messages[len(r.Messages)-3].Text}
		}
		return modeltest.Reply{Calls: []modeltest.Call{{Name: "list_files"}}}
	})
	defer mock.Close()
	pg, err := pgtest.Start()
	if err != nil {
		return nil, err
	}
	defer pg.Close()
	const sessions = clusterClients * (clusterRounds + 2)
	small, smallErr := pg.Database()
	large, largeErr := pg.Database()
	onFile, fileErr := l.site(mock.URL, "", 1, sessions)
	onServer, serverErr := l.site(mock.URL, small, 1, sessions)
	if err := errors.Join(smallErr, largeErr, fileErr, serverErr); err != nil {
		return nil, err
	}
	times, err := turns{rounds: clusterRounds, times: 1}.medians(time.Microsecond, onServer, onFile)
	if err != nil {
		return nil, err
	}
	few, fewErr := queriesOf(small, onServer)
	onThree, err := l.site(mock.URL, large, 3, 4*sessions)
	if err != nil {
		return nil, err
	}
	many, manyErr := queriesOf(large, onThree)
	const runs = clusterClients * clusterBurst
	rows := []row{{"a run", times[0] / runs, times[1] / runs, "µs", 2}, {"queries", many / runs, few / runs, "a run", 1.25}}
	return rows, errors.Join(fewErr, manyErr)
}}

func queriesOf(url string, burst step) (queries float64, err error) {
	err = errors.Join(pgtest.Query(url, `CREATE EXTENSION pg_stat_statements`),
		pgtest.Query(url, `SELECT pg_stat_statements_reset()`), burst())
	const count = `SELECT sum(calls)::float FROM pg_stat_statements
		WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())`
	err = errors.Join(err, pgtest.Query(url, count, &queries))
	return queries, err
}

// site starts some nodes on one database, makes sessions, and returns a burst of runs on the next few.
func (l *lab) site(model, database string, nodes, sessions int) (step, error) {
	env := []string{
		"BASIS_PROVIDER=anthropic", "BASIS_BASE_URL=" + model, "BASIS_API_KEY=" + modeltest.Key, "BASIS_ADMIN_TOKEN=" + modeltest.Key,
		"BASIS_DATABASE_URL=" + database, "BASIS_DATA_DIR=" + filepath.Join(l.home, ident.New()),
	}
	var urls []string
	for range nodes {
		url, err := l.serve(env)
		if err != nil {
			return nil, err
		}
		urls = append(urls, url+"v1/tenants")
	}
	_, err := post(urls[0], `{"id": "t", "max_sessions": 1000, "max_runs": 1000}`)
	var unused []string
	for i := 0; i < sessions && err == nil; i++ {
		var made object
		made, err = post(urls[i%nodes]+"/t/sessions", "")
		unused = append(unused, fmt.Sprint(urls[i%nodes], "/t/sessions/", made["session_id"]))
	}
	return func() error {
		errs := make([]error, clusterClients)
		var clients sync.WaitGroup
		for i, session := range unused[:clusterClients] {
			clients.Go(func() { errs[i] = talk(session) })
		}
		unused = unused[clusterClients:]
		clients.Wait()
		return errors.Join(errs...)
	}, err
}

func (l *lab) serve(env []string) (string, error) {
	server := l.basisd("serve", "--addr", "127.0.0.1:0", "--sandbox", "none")
	server.Env = append(server.Env, env...)
	address, err := l.listen(server)
	return fmt.Sprint(address), err
}

// talk follows a session's stream through some runs, each of which must echo its message.
func talk(session string) error {
	stream, err := request("GET", session+"/stream", "")
	if err != nil {
		return err
	}
	defer stream.Body.Close()
	lines := bufio.NewScanner(stream.Body)
	for i := range clusterBurst {
		text := `"text":"` + strconv.Itoa(i) + `"`
		if _, err := post(session+"/messages", "{"+text+"}"); err != nil {
			return err
		}
		var last string
		for !strings.Contains(last, `"type":"run_finished"`) && lines.Scan() {
			last = lines.Text()
		}
		if !strings.Contains(last, text) {
			return fmt.Errorf("message %d ended with %s", i, last)
		}
	}
	return nil
}

var keepAlive = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clusterClients}}

// request takes further headers as names and values.
func request(method, url, body string, headers ...string) (*http.Response, error) {
	r, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Authorization", "Bearer "+modeltest.Key)
	r.Header.Set("Content-Type", "application/json")
	for header := range slices.Chunk(headers, 2) {
		r.Header.Set(header[0], header[1])
	}
	return keepAlive.Do(r)
}

func post(url, body string) (answer object, err error) {
	response, err := request("POST", url, body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if err = json.NewDecoder(response.Body).Decode(&answer); response.StatusCode >= 300 {
		err = fmt.Errorf("%s: %v", response.Status, answer)
	}
	return answer, err
}
