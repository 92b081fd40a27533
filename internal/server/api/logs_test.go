package api_test

import (
	"bytes"
	"compress/gzip"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/ship"
	"github.com/basisd/basisd/internal/text/ident"
)

// shipment is a new machine's log, with one denial for each id.
func shipment(t *testing.T, ids ...string) []byte {
	dir, now := t.TempDir(), time.Now().UTC()
	w := audit.NewWriter(dir, 0)
	defer w.Close()
	for _, id := range ids {
		must(t, w.Begin(audit.Call{ID: id, Time: now, Input: []byte("{}"), Decision: "deny", Ending: audit.Ending{Outcome: "denied"}}))
	}
	batch := ship.Batch{Machine: ident.New(), Host: "laptop", User: "u"}
	for line, err := range audit.Follow(dir, now.Format(time.DateOnly), audit.Cursor{}) {
		must(t, err)
		batch.Lines = append(batch.Lines, line)
	}
	body, err := ship.Encode(batch)
	must(t, err)
	return body
}

func (c client) ship(body []byte, headers ...string) answer {
	return c.upload("POST", "/logs", bytes.NewReader(body), append(headers, "Content-Type", ship.Protobuf)...)
}

func zipped(t *testing.T, body []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(body)
	must(t, err, w.Close())
	return packed.Bytes()
}

func TestAShippingKeyCanOnlyShip(t *testing.T) {
	s := start(t, playground, withFolders)
	acme, other := s.tenant("acme", ""), s.tenant("other", "")
	n := acme.open()
	shipper := acme.with(acme.post("/ship-keys", "").has(201).text("api_key"))
	shipper.ship(shipment(t, "first")).has(200)
	for _, path := range []string{"", "/calls", "/usage", "/sessions", "/sessions/" + n.id + "/tools"} {
		shipper.get(path).has(401, "can only send logs")
	}
	shipper.post("/ship-keys", "").has(401)
	shipper.post("/keys", "").has(401)
	other.with(shipper.key).ship(shipment(t, "stray")).has(404)
	acme.with(n.token).ship(shipment(t, "stray")).has(403)
	s.visitor().ship(shipment(t, "stray")).has(403)
	s.visitor().post("/ship-keys", "").has(403)

	next := acme.with(acme.post("/ship-keys", "").has(201).text("api_key"))
	shipper.ship(shipment(t, "stray")).has(401, "has ended")
	next.ship(zipped(t, shipment(t, "second")), "Content-Encoding", "gzip").has(200)
	acme.get("/calls?from=machines").has(200, `"first"`, `"second"`, `"machine":"`).lacks("stray")
	acme.get("/calls?from=machines&q=second").has(200, `"second"`).lacks("first")
	acme.get("/calls").has(200, `"calls":[]`)
	acme.get("/calls?from=home").has(400)
	other.get("/calls?from=machines").has(200, `"calls":[]`)

	s.admin.do("DELETE", acme.path, "").has(204)
	next.ship(shipment(t, "late")).has(401)
	s.tenant("acme", "").get("/calls?from=machines").has(200, `"calls":[]`)
}

func TestABadBatchIsRefusedWholeWithItsReason(t *testing.T) {
	acme := start(t).tenant("acme", "")
	good, bad := shipment(t, "good"), shipment(t, "bad")
	bad = regexp.MustCompile(`\d{4}(-\d\d-\d\d)`).ReplaceAll(bad, []byte("year$1"))
	huge := make([]byte, ship.MaxBytes+1)
	acme.ship(slices.Concat(good, bad)).has(400, "year-", "nothing of this batch was stored") // which is one message, of two machines
	acme.ship(good[:len(good)-1]).has(400)
	acme.ship(good, "Content-Encoding", "gzip").has(400, "gzip")
	acme.ship(good, "Content-Encoding", "br").has(400, "Content-Encoding")
	acme.ship(zipped(t, huge), "Content-Encoding", "gzip").has(413, "unpacks")
	acme.do("POST", "/logs", `{"resourceLogs": 1}`, "Content-Type", ship.JSON).has(400)
	acme.do("POST", "/logs", `{}`, "Content-Type", ship.JSON).has(200, "{}")
	acme.get("/calls?from=machines").has(200, `"calls":[]`)
}
