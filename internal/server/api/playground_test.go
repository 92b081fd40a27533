package api_test

import (
	"os"
	"testing"
	"time"
)

func TestAVisitorSeesOnlyItsOwn(t *testing.T) {
	s := start(t, playground)
	one, other := s.visitor(), s.visitor()
	ours, theirs := one.session(one.order("demo:notes-api")), other.session(other.order("demo:split-bill"))
	ours.call("list_files", `{}`).has(200, "go.mod")
	theirs.call("list_files", `{}`).has(200)
	equal(t, one.pages("/sessions?limit=1", "session_id"), []string{ours.id})
	equal(t, one.pages("/calls?limit=1", "session"), []string{ours.id})
	equal(t, one.pages("/calls?session="+theirs.id, "session"), nil)
	equal(t, s.visitor().pages("/calls?", "session"), nil)
	equal(t, one.with(adminToken).pages("/calls?", "session"), []string{theirs.id, ours.id})

	s.admin.do("PATCH", one.path, `{"demos": ["split-bill"]}`).has(200)
	s.as(one.key).get("/v1/demos").has(200, "split-bill").lacks("notes-api")
	one.order("demo:notes-api").has(422, "this tenant's demos")

	ours.run("spend 200000")
	ours.send("hi").has(429, "200000 tokens")
	theirs.run("hi")
}

func TestThePlaygroundLimitsEachAddress(t *testing.T) {
	for _, proxied := range []bool{false, true} {
		s := start(t, playground, func(c *setup) { c.Proxied = proxied })
		var n session
		for range 10 {
			v := s.visitor() // a new key brings no new allowance
			n = v.session(v.order(""))
		}
		v := s.visitor()
		if v.order("").has(429, "10 sessions an hour").header.Get("Retry-After") == "" {
			t.Error("there is no Retry-After")
		}
		v.do("POST", "/sessions", "", "X-Forwarded-For", "192.0.2.1, 127.0.0.1").has(429)
		v.do("POST", "/sessions", "", "X-Forwarded-For", "192.0.2.1").has(map[bool]int{false: 429, true: 201}[proxied])
		v.with(adminToken).order("").has(201)
		for range 30 {
			n.post("/messages", "[]").has(400)
		}
		n.post("/messages", "[]").has(429, "30 messages an hour")

		for sent := 0; n.with(n.token).get("/approvals").status != 429; sent++ { // nor does a session's token
			if sent > 3000 {
				t.Fatal("a session's token has no limit")
			}
		}
	}
}

func TestThePlaygroundKeepsACopyForADayFromItsMaking(t *testing.T) {
	s := start(t, playground, withFolders)
	week := time.Now().Add(-7 * 24 * time.Hour)
	must(t, os.Chtimes(s.source, week, week), os.Chtimes(s.source+"/notes.txt", week, week))
	v := s.visitor()
	n, kept := v.with(adminToken).open(), s.tenant("acme", "").open()
	must(t, os.Chtimes(s.files("tenants/playground/work/*")[0], week, week))
	for _, c := range []struct {
		age    time.Duration
		status int
	}{{0, 200}, {23 * time.Hour, 200}, {25 * time.Hour, 404}} {
		_, err := s.database().Exec(t.Context(), `UPDATE sessions SET created = $1 WHERE id IN ($2, $3)`,
			time.Now().Add(-c.age).UnixMicro(), n.id, kept.id)
		must(t, err)
		v.order("").has(201)
		n.get("").has(c.status)
	}
	kept.get("").has(200)
	s.holds(4)
}
