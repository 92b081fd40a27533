package oauth

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// loginTimeout is how long a person has to sign in.
const loginTimeout = 10 * time.Minute

// callback is where the browser comes back to.
type callback struct {
	address string
	state   string
	answers chan url.Values
	server  *http.Server
}

func listen(port int, state string) (*callback, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, fmt.Errorf(`%w: stop what uses that port, or change "callbackPort"`, err)
	}
	c := &callback{address: fmt.Sprintf("http://%s/callback", listener.Addr()), state: state, answers: make(chan url.Values, 1)}
	if port != 0 { // the address that Claude Code has with this key, so that one registration serves both
		c.address = fmt.Sprintf("http://localhost:%d/callback", port)
	}
	c.server = &http.Server{Handler: c, ReadHeaderTimeout: 10 * time.Second}
	go c.server.Serve(listener) //nolint:errcheck // it ends with close
	return c, nil
}

// close lets the browser's page be written first.
func (c *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.server.Shutdown(ctx)
	_ = c.server.Close()
}

func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("state") != c.state { // any page can send the browser here, and must not end the login
		http.Error(w, "This is not the login that basisd is waiting for.", http.StatusBadRequest)
		return
	}
	fmt.Fprintln(w, "basisd has the answer. You can close this page, and go back to the terminal.")
	select {
	case c.answers <- r.URL.Query():
	default:
	}
}

// await returns the query of the address that the browser was sent back to, whether it came here or was pasted.
func (c *callback) await(ctx context.Context, user User) (url.Values, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, fmt.Errorf("nobody signed in within %s", loginTimeout))
	defer cancel()
	for {
		select {
		case answer := <-c.answers:
			return answer, nil
		case line := <-user.Pasted:
			answer := parsed(strings.TrimSpace(line)).Query()
			err := c.checkPasted(answer)
			if err == nil {
				return answer, nil
			}
			user.Retry(err)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// checkPasted says why an address is not the answer to this login.
func (c *callback) checkPasted(answer url.Values) error {
	switch state := answer.Get("state"); {
	case state != c.state && len(state) >= len(c.state): // a shorter one was cut off in copying
		return errors.New("that address is from another attempt to sign in: open the address above, and sign in again")
	case answer.Has("code_challenge"):
		return errors.New("that is the sign-in page: open it in a browser, sign in, and paste the address that starts with " + c.address)
	case state != c.state || answer.Get("code") == "" && !answer.Has("error"):
		return errors.New("that is not where this login ended: paste the whole address, which starts with " + c.address)
	}
	return nil
}
