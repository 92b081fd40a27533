package tenancy

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/basisd/basisd/internal/server/records"
)

// The tenants that a server makes for itself.
const (
	DevTenant        = "dev"
	PlaygroundTenant = "playground"
)

// A secret's prefix says what it opens.
const (
	keyPrefix     = "bsk_"
	tokenPrefix   = "bsm_"
	shipPrefix    = "bsl_"
	visitorPrefix = "bsv_"
	secretLength  = 26 // after the prefix
)

// Caller is who is asking.
type Caller struct {
	Admin  bool
	Tenant string

	local   bool   // the machine's own user, who may name any folder
	visitor string // reaches only the sessions that it made
	session string // reaches only this session's tools
}

// Operator is whoever can open the data folder.
var Operator = Caller{Admin: true}

// IsVisitor reports whether the caller is one of a playground's, or holds the token of such a one's session.
func (c Caller) IsVisitor() bool { return c.visitor != "" }

func newSecret(prefix string) string { return prefix + rand.Text() }

// hash needs no salt or stretching: a secret is 130 random bits.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Authenticate finds out whose a secret is.
func (s *Service) Authenticate(ctx context.Context, secret string) (c Caller, err error) {
	digest := hash(secret)
	switch {
	case s.AdminToken != "" && subtle.ConstantTimeCompare([]byte(digest), []byte(hash(s.AdminToken))) == 1:
		return Operator, nil
	case strings.HasPrefix(secret, tokenPrefix):
		var n records.Session
		n, err = s.records.Session(ctx, records.WithToken(digest))
		c = Caller{Tenant: n.Tenant, session: n.ID, visitor: n.Visitor}
	case strings.HasPrefix(secret, keyPrefix):
		var t records.Tenant
		t, err = s.records.TenantWithKey(ctx, digest)
		c.Tenant = t.ID
	case strings.HasPrefix(secret, shipPrefix):
		return c, &Error{Unauthorized, "a shipping key can only send logs", "use the tenant's key"}
	case s.Playground && strings.HasPrefix(secret, visitorPrefix) && len(secret) == len(visitorPrefix)+secretLength:
		return Caller{Tenant: PlaygroundTenant, visitor: digest}, nil
	case s.Open:
		return Caller{Tenant: DevTenant, local: true}, nil
	default:
		err = records.ErrNotFound
	}
	if errors.Is(err, records.ErrNotFound) || c.IsVisitor() && !s.Playground {
		refusal := &Error{Unauthorized, "the key is missing, or opens nothing here", "send Authorization: Bearer KEY"}
		if s.Playground {
			refusal.Hint += "; POST /v1/visitors gives one"
		}
		err = refusal
	}
	return c, err
}

// AuthenticateShipper is Authenticate for the one request that a shipping key can make.
func (s *Service) AuthenticateShipper(ctx context.Context, secret string) (Caller, error) {
	if !strings.HasPrefix(secret, shipPrefix) {
		return s.Authenticate(ctx, secret)
	}
	t, err := s.records.TenantWithShipKey(ctx, hash(secret))
	refusal := &Error{Unauthorized, "the shipping key has ended, or is not this server's", "ask for the new one"}
	return Caller{Tenant: t.ID}, ifMissing(err, refusal)
}

// NewVisitor returns the secret of a new visitor to the playground. Nothing is stored until it makes a session.
func (s *Service) NewVisitor() (string, error) {
	if !s.Playground {
		return "", &Error{NotFound, "this server is not a playground", "ask its operator for a key"}
	}
	return newSecret(visitorPrefix), nil
}

func (s *Service) needAdmin(c Caller) error {
	switch {
	case c.Admin:
		return nil
	case s.AdminToken == "":
		const hint = "start the server with BASIS_ADMIN_TOKEN, or use `basisd tenants` on its machine"
		return &Error{Forbidden, "the admin routes are closed", hint}
	}
	return &Error{Forbidden, "only the admin token can do this", "ask the server's operator"}
}

// needOwner keeps a session's token, which an outside agent holds, to the session's tools.
func (c Caller) needOwner() error {
	if c.session != "" {
		return &Error{Forbidden, "a session's token reaches only its tools", "use the tenant's key"}
	}
	return nil
}

func (c Caller) needKey() error {
	if c.IsVisitor() {
		return &Error{Forbidden, "a visitor reaches only its own sessions", "use the tenant's key"}
	}
	return c.needOwner()
}
