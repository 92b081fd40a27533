package mcpserver_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func (c *client) subscribe(id int) {
	c.t.Helper()
	c.subscribeTo(id, "toolsListChanged")
}

func (c *client) subscribeTo(id int, kind string) {
	c.t.Helper()
	c.send(fmt.Sprintf(`{"id":%d,"method":"subscriptions/listen","params":{"notifications":{%q:true}}}`, id, kind))
	c.expect(fmt.Sprintf(
		`{"method":"notifications/subscriptions/acknowledged","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":%d}}}`, id))
}

func TestAClientThatShookHandsHearsOfChanges(t *testing.T) {
	w := newSite(t).open(withPlugin)
	c := oldStdio.connect(t, w)
	w.Tools(t.Context())
	c.expect(`{"method":"notifications/tools/list_changed"}`)
	c.send(`{"id":1,"method":"tools/list"}`)
	testkit.Contains(t, c.next(), `"name":"echo"`)
}

func TestEachSubscriptionHearsOfChanges(t *testing.T) {
	for _, wire := range []wire{modernStdio, modernHTTP} {
		t.Run(wire.name, func(t *testing.T) {
			w := newSite(t).open(withPlugin)
			c := wire.connect(t, w)
			c.subscribe(1)
			c.subscribe(2)
			w.Tools(t.Context())
			testkit.Contains(t, c.next()+c.next(), "list_changed", `subscriptionId":1`, `subscriptionId":2`)
		})
	}
}

func TestAModernClientHearsNothingWithoutASubscription(t *testing.T) {
	for name, before := range map[string]func(*client){
		"never subscribed": func(*client) {},
		"unsubscribed": func(c *client) {
			c.subscribe(1)
			c.cancel(1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newSite(t).open(withPlugin)
			c := modernStdio.connect(t, w)
			before(c)
			c.send(`{"id":2,"method":"server/discover"}`)
			c.expect(`{"id":2,"result":{}}`)
			w.Tools(t.Context())
			c.subscribe(3) // its acknowledgement would queue behind a notification
		})
	}
}

func TestAReloadChangesThePrompts(t *testing.T) {
	onEveryWire(t, func(t *testing.T, wire wire) {
		w := newSite(t).started("-- .basis/templates/old.md --\nOld.")
		c := wire.connect(t, w)
		if c.modern {
			c.subscribeTo(1, "promptsListChanged")
		} else if c.http {
			c.listen()
		}
		c.send(`{"id":2,"method":"prompts/list"}`)
		c.expect(`{"result":{"prompts":[{"name":"old"}]}}`)
		reload := func(archive string) {
			testkit.Write(t, w.Root(), archive)
			must(t, w.Reload(t.Context()))
			if !c.modern { // a subscriber to prompts does not hear of tools
				c.expect(`{"method":"notifications/tools/list_changed"}`)
			}
		}
		reload(withSleeper) // which is no news of prompts

		must(t, os.Remove(filepath.Join(w.Root(), ".basis/templates/old.md")))
		reload("-- .basis/templates/new.md --\nNew.")
		c.expect(`{"method":"notifications/prompts/list_changed"}`)
		c.send(`{"id":3,"method":"prompts/list"}`)
		c.expect(`{"result":{"prompts":[{"name":"new"}]}}`)
		c.send(`{"id":4,"method":"prompts/get","params":{"name":"old"}}`)
		c.expect(`{"id":4,"error":{"code":-32602}}`)
	})
}

func TestTheEndOfInputEndsASubscription(t *testing.T) {
	c := modernStdio.connect(t, newSite(t).open(""))
	c.subscribe(1)
	must(t, c.stdin.Close())
	c.expect(`{"id":1,"result":{}}`)
	c.expectEnd()
}
