package api

import (
	"fmt"
	"maps"
	"math"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/tenancy"
	"golang.org/x/time/rate"
)

// Cost is which of an address's allowances a request draws on. Limits go by address, since a visitor's key is free.
type Cost int

// The costs.
const (
	ARequest Cost = iota
	ASession
	AMessage
)

var allowances = [...]struct {
	count int
	per   time.Duration
	what  string
}{ARequest: {300, time.Minute, "requests a minute"}, ASession: {10, time.Hour, "sessions an hour"}, AMessage: {30, time.Hour, "messages an hour"}}

type allowance struct {
	network netip.Prefix
	cost    Cost
}

type limits struct {
	mu      sync.Mutex
	buckets map[allowance]*rate.Limiter
	swept   time.Time
}

func (l *limits) spend(r *request, c Cost) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buckets == nil {
		l.buckets = map[allowance]*rate.Limiter{}
	}
	if time.Since(l.swept) > time.Minute { // a full bucket is as good as none
		maps.DeleteFunc(l.buckets, func(_ allowance, b *rate.Limiter) bool { return b.Tokens() >= float64(b.Burst()) })
		l.swept = time.Now()
	}
	key, a := allowance{r.network(), c}, allowances[c]
	if l.buckets[key] == nil {
		l.buckets[key] = rate.NewLimiter(rate.Every(a.per/time.Duration(a.count)), a.count)
	}
	bucket := l.buckets[key]
	if bucket.Allow() {
		return nil
	}
	wait := int(math.Ceil((1 - bucket.Tokens()) / float64(bucket.Limit())))
	r.w.Header().Set("Retry-After", fmt.Sprint(wait))
	return &tenancy.Error{Code: tenancy.OverLimit, Message: fmt.Sprintf("the playground allows an address %d %s", a.count, a.what), Hint: fmt.Sprintf("try again in %d s", wait)}
}

// network is the client's address or, with IPv6, the /64 that one household has.
func (r *request) network() netip.Prefix {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := peer.Addr()
	if r.Proxied {
		hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
		if last, err := netip.ParseAddr(strings.TrimSpace(hops[len(hops)-1])); err == nil {
			address = last
		}
	}
	address = address.Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network
}
