// Package ship sends the audit log's lines elsewhere as OTLP logs, and reads them back at the other end.
package ship

import "github.com/basisd/basisd/internal/store/audit"

// Batch is what one machine sent in one request. One with no lines only says that the machine is there.
type Batch struct {
	Machine    string // an ident, which the machine keeps beside its log
	Host, User string
	Lines      []audit.Line
}
