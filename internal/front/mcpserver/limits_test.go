package mcpserver

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

func postTo(h http.Handler, session, body string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set(mcp.HeaderSessionID, session)
	h.ServeHTTP(w, r)
	return w
}

const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

func TestTheLongestIdleSessionMakesRoom(t *testing.T) {
	transport := New(hosttest.Open(t, "").Workspace, "").Transport(true)
	defer transport.Close()
	begin := func() string { return transport.begin(transport.server.newConn(&transport.inFlight)) }
	used, abandoned := begin(), begin()
	postTo(transport, used, ping)
	for range maxSessions - 1 {
		begin()
	}
	if a, b := postTo(transport, used, ping).Code, postTo(transport, abandoned, ping).Code; a != 200 || b != 404 {
		t.Errorf("the session in use got %d, and the abandoned one %d", a, b)
	}
}

func TestStalledUploadsHoldFewPlacesAndNoSmallRequest(t *testing.T) {
	transport := New(hosttest.Open(t, "").Workspace, "").Transport(false)
	defer transport.Close()
	rest, upload := io.Pipe()
	defer upload.Close()
	var stalled sync.WaitGroup
	for range 3 * largeBodies {
		r := httptest.NewRequest(http.MethodPost, "/", io.MultiReader(bytes.NewReader(make([]byte, smallBody)), rest))
		r.Header.Set("Content-Type", "application/json")
		stalled.Go(func() { transport.ServeHTTP(httptest.NewRecorder(), r) })
	}
	testkit.Eventually(t, "they have every place", func() bool { return len(transport.uploads) == largeBodies })
	session := transport.begin(transport.server.newConn(&transport.inFlight))
	testkit.Contains(t, postTo(transport, session, ping).Body.String(), `"result"`)
	_ = upload.CloseWithError(io.ErrUnexpectedEOF)
	stalled.Wait()
	testkit.Contains(t, postTo(transport, session, ping+strings.Repeat(" ", smallBody)).Body.String(), `"result"`)
}

func TestStalledUploadsEnd(t *testing.T) {
	usual := clientTimeout
	defer func() { clientTimeout = usual }()
	clientTimeout = 2 * time.Second
	transport := New(hosttest.Open(t, "").Workspace, "").Transport(false)
	defer transport.Close()
	web := httptest.NewServer(transport)
	defer web.Close()
	var stalled []net.Conn
	for range 3 * largeBodies {
		c, err := net.Dial("tcp", web.Listener.Addr().String())
		testkit.Must(t, err)
		defer c.Close()
		fmt.Fprintf(c, "POST / HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\nContent-Length: 999999\r\n\r\n%*s", smallBody+1, "")
		stalled = append(stalled, c)
	}
	for _, c := range stalled {
		reply, _ := io.ReadAll(c)
		testkit.Contains(t, string(reply), "400 Bad Request")
	}
}

func TestRequestsInFlightAreCappedAcrossSessions(t *testing.T) {
	transport := New(hosttest.Open(t, "").Workspace, "").Transport(true)
	defer transport.Close()
	other := transport.server.newConn(&transport.inFlight)
	for i := range maxInFlight {
		_, err := other.begin(fmt.Sprint(i), func(error) {})
		testkit.Must(t, err)
	}
	session := transport.begin(transport.server.newConn(&transport.inFlight))
	testkit.Contains(t, postTo(transport, session, ping).Body.String(), "requests at once")
	other.end("0")
	testkit.Contains(t, postTo(transport, session, ping).Body.String(), `"result"`)
}
