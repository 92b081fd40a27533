package bridge

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/basisd/basisd/internal/tools/oauth"
)

// loginPoll is how soon a login or a logout by another process is noticed.
const loginPoll = 250 * time.Millisecond

// authorizer is what all of a server's connections share of its login.
type authorizer struct {
	once      sync.Once
	server    oauth.Server
	transport *oauth.Transport
	dialed    atomic.Pointer[dialing]

	life     context.Context
	stop     context.CancelFunc
	watching sync.Once
}

// dialing is the latest connection, whether or not it came up, and the login that was stored when it began.
type dialing struct {
	conn  *connection
	login string
}

func newAuthorizer() *authorizer {
	a := &authorizer{}
	a.life, a.stop = context.WithCancel(context.Background())
	return a
}

// authorize returns the transport that gives a new connection its token.
func (c *Client) authorize(conn *connection) *oauth.Transport {
	a := c.authorizer
	a.once.Do(func() {
		a.server = c.oauthServer(conn.endpoint)
		a.transport = a.server.Transport(func(warning string) { c.site.Log.Warn(warning) })
	})
	d := &dialing{conn, a.server.Status().ID}
	if a.dialed.Store(d); d.login != "" {
		c.watchLogin()
	}
	return a.transport
}

// watchLogin begins once the server is known to have to do with logins.
func (c *Client) watchLogin() {
	a := c.authorizer
	a.watching.Do(func() {
		go func() {
			for sleep(a.life, loginPoll) {
				c.followLogin()
			}
		}()
	})
}

// followLogin brings the connection into line with the stored login.
func (c *Client) followLogin() {
	a := c.authorizer
	d := a.dialed.Load()
	switch login := a.server.Status().ID; {
	case login == d.login:
	case d.conn.life.Err() != nil:
		c.Retry()
	case login == "": // its open streams were let in by the token
		d.conn.lose(errors.New("was signed out"))
	case a.dialed.CompareAndSwap(d, &dialing{d.conn, login}): // its next request has the new token, and may see other tools
		trySend(d.conn.changed, struct{}{})
		d.conn.othersChanged()
	}
}

// Close ends the server's connection, and waits for a refresh of its token to be stored.
func (c *Client) Close() {
	c.authorizer.stop()
	c.Service.Close()
	if t := c.authorizer.transport; t != nil {
		t.Close()
	}
}
