package api

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/server/tenancy"
	"golang.org/x/time/rate"
)

// Cost is which of an address's allowances a request draws on. Limits go by address, since a visitor's key is free.
type Cost int

// The costs.
const (
	ARequest Cost = iota
	ASession
	AMessage
	aKibibyte
)

const (
	tenantRequests  = 500 // open at once; each may be a process
	visitorRequests = 20
	visitorBody     = 64 << 10 // it may end up in the audit log
)

var allowances = [...]struct {
	count int
	per   time.Duration
	what  string
}{
	ARequest: {300, time.Minute, "requests a minute"}, ASession: {10, time.Hour, "sessions an hour"},
	AMessage: {30, time.Hour, "messages an hour"}, aKibibyte: {1024, time.Hour, "KiB of requests an hour"},
}

type allowance struct {
	network netip.Prefix
	cost    Cost
}

type limits struct {
	mu      sync.Mutex
	buckets map[allowance]*rate.Limiter
	open    map[string]int
	swept   time.Time
}

func newLimits() *limits {
	return &limits{buckets: map[allowance]*rate.Limiter{}, open: map[string]int{}}
}

func (l *limits) spend(r *request, c Cost, n int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.swept) > time.Minute { // a full bucket is as good as none
		maps.DeleteFunc(l.buckets, func(_ allowance, b *rate.Limiter) bool { return b.Tokens() >= float64(b.Burst()) })
		l.swept = time.Now()
	}
	key, a := allowance{r.network(), c}, allowances[c]
	if l.buckets[key] == nil {
		l.buckets[key] = rate.NewLimiter(rate.Every(a.per/time.Duration(a.count)), a.count)
	}
	bucket := l.buckets[key]
	if bucket.AllowN(time.Now(), n) {
		return nil
	}
	wait := int(math.Ceil((float64(n) - bucket.Tokens()) / float64(bucket.Limit())))
	r.w.Header().Set("Retry-After", fmt.Sprint(wait))
	message := fmt.Sprintf("the playground allows an address %d %s", a.count, a.what)
	return &tenancy.Error{Code: tenancy.OverLimit, Message: message, Hint: fmt.Sprintf("try again in %d s", wait)}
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

// enter holds a request to its limits, and counts it as open until release.
func (l *limits) enter(r *request, route route) (release func(), err error) {
	holder, most := "tenant "+r.caller.Tenant, tenantRequests
	if r.service.Playground && (route.public || r.caller.IsVisitor()) {
		holder, most = r.network().String(), visitorRequests
		size := min(uint64(r.ContentLength), visitorBody) // one of unknown length counts as the largest
		r.Body = http.MaxBytesReader(r.w, r.Body, visitorBody)
		if err := cmp.Or(l.spend(r, route.cost, 1), l.spend(r, aKibibyte, int(size>>10))); err != nil {
			return nil, err
		}
	} else if route.public || r.caller.Admin {
		return func() {}, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open[holder] >= most {
		message := fmt.Sprintf("you have %d requests and streams open", most)
		return nil, &tenancy.Error{Code: tenancy.OverLimit, Message: message, Hint: "close some"}
	}
	l.open[holder]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.open[holder]--; l.open[holder] == 0 {
			delete(l.open, holder)
		}
	}, nil
}
