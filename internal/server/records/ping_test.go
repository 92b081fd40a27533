//go:build cluster

package records

import (
	"testing"

	"github.com/basisd/basisd/internal/store/database"
	"github.com/hashicorp/go-hclog"
)

func TestPingFailsOnADatabaseThatOnlyReads(t *testing.T) {
	url := postgres.Database(t)
	for _, readOnly := range []string{"off", "on"} {
		db, err := database.Open(t.Context(), url+"&default_transaction_read_only="+readOnly)
		must(t, err)
		db.Log = hclog.NewNullLogger()
		if err := New(db).Ping(t.Context()); (err != nil) != (readOnly == "on") {
			t.Errorf("with read-only %s it gave %v", readOnly, err)
		}
		must(t, db.Close())
	}
}
