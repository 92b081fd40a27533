// Package ship sends the audit log's lines elsewhere as OTLP logs, and reads them back at the other end.
package ship

import "github.com/basisd/basisd/internal/store/audit"

// Batch is what one machine sent in one request. One with no lines only says that the machine is there.
type Batch struct {
	Machine    string // an ident, which the machine keeps beside its log
	Host, User string
	Version    string // of the basisd that sent it
	Lines      []audit.Line
	Findings   []Finding
}

// Finding is a sign of tampering that only the machine can see, such as a day that is shorter than its head.
type Finding struct{ Day, What string }

func (f Finding) String() string {
	return "the log of " + f.Day + " is not as it was written: " + f.What
}

// The most that Decode takes in one request. A shipper sends far less, which leaves room for a collector that merges requests.
const (
	MaxBytes = 16 << 20 // after decompression
	MaxLines = 10_000
)

const (
	maxName      = 256 // bytes of a host, a user or a version
	maxFinding   = 200 // characters
	maxResources = 1000
)

// The content types of OTLP over HTTP.
const (
	Protobuf = "application/x-protobuf"
	JSON     = "application/json"
)

// The attributes that a Batch is rebuilt from.
const (
	machineKey = "basisd.machine.id"
	hostKey    = "host.name"
	userKey    = "user.name"
	versionKey = "service.version"
	dayKey     = "basisd.log.day"
	atKey      = "basisd.log.at"
	findingKey = "basisd.log.finding" // has the text, as not every collector passes on an event's name
)
