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

	"golang.org/x/time/rate"

	"github.com/basisd/basisd/internal/front/mcpserver"
	"github.com/basisd/basisd/internal/server/tenancy"
)

// Cost is which of an address's allowances a request draws on. Limits go by address, since a visitor's key is free.
type Cost int

// The costs.
const (
	ARequest Cost = iota
	ASession
	AMessage
	aKibibyte

	// Free is never refused for load, but may wait its turn. It is for what ends work or answers a question,
	// since those are how load is shed, and for what a page needs before it can say that a limit was reached.
	Free
)

const (
	tenantRequests  = 500 // open at once, and as many again to tools; each may be a process
	visitorRequests = 20
	visitorBody     = 64 << 10 // it may end up in the audit log
	freeRequests    = 20       // worked on at once, for each route
	freeBody        = 64 << 10 // since nothing bounds how many are read at once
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

// holder has a number of requests open. Those to tools are counted apart:
// they may all be waiting for a person, who must still be able to see and answer them.
type holder struct {
	tenant  string
	network netip.Prefix
	tools   bool
}

type limits struct {
	mu      sync.Mutex
	buckets map[allowance]*rate.Limiter
	open    map[holder]int
	queues  map[queueKey]*queue
	swept   time.Time
	bytes   ledger
}

func newLimits() *limits {
	return &limits{
		buckets: map[allowance]*rate.Limiter{}, open: map[holder]int{}, queues: map[queueKey]*queue{},
		bytes: ledger{held: map[holder]int64{}},
	}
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
	if route.cost != Free {
		if release, err = l.count(r, route); err == nil || route.freeIf == nil || !route.freeIf(r) {
			return release, err
		}
		r.w.Header().Del("Retry-After")
	}
	r.Body = http.MaxBytesReader(r.w, r.Body, freeBody)
	if route.public || r.caller.Admin {
		return func() {}, nil
	}
	r.peek(freeBody + 1) // first, so that a stalled upload holds nobody's turn
	key := queueKey{holder{tenant: r.caller.Tenant}, route.method + " " + route.path}
	if r.caller.IsVisitor() {
		key.holder = holder{network: r.network()}
	}
	return l.awaitTurn(r.ctx, key)
}

func (l *limits) count(r *request, route route) (release func(), err error) {
	h, most := holder{tenant: r.caller.Tenant, tools: route.tools}, tenantRequests
	who, hint := "the tenant", "close some"
	if r.service.Playground && (route.public || r.caller.IsVisitor()) {
		h, most = holder{network: r.network(), tools: route.tools}, visitorRequests
		who, hint = "your address", "close some, or try again later: the playground counts all visitors at one address together"
		size := min(uint64(r.ContentLength), visitorBody) // one of unknown length counts as the largest
		r.Body = http.MaxBytesReader(r.w, r.Body, visitorBody)
		if err := cmp.Or(l.spend(r, route.cost, 1), l.spend(r, aKibibyte, int(size>>10))); err != nil {
			return nil, err
		}
	} else if route.public || r.caller.Admin {
		return func() {}, nil
	}
	if !l.admit(h, most) {
		message := fmt.Sprintf("%s has its limit of %d requests and streams open", who, most)
		if h.tools {
			message, hint = message+" to tools", "answer or cancel the calls that wait, or let some end"
		}
		return nil, &tenancy.Error{Code: tenancy.OverLimit, Message: message, Hint: hint}
	}
	if err := l.reserve(r, route, holder{tenant: h.tenant, network: h.network}); err != nil {
		l.dismiss(h)
		return nil, err
	}
	return func() {
		r.share.drop(math.MaxInt64)
		l.dismiss(h)
	}, nil
}

func (l *limits) admit(h holder, most int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open[h] >= most {
		return false
	}
	l.open[h]++
	return true
}

func (l *limits) dismiss(h holder) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open[h]--; l.open[h] == 0 {
		delete(l.open, h)
	}
}

// cancelsCall reports whether the body is an MCP cancellation.
func cancelsCall(r *request) bool {
	const longest = 4 << 10
	if r.ContentLength > longest {
		return false
	}
	body := r.peek(longest + 1)
	return len(body) <= longest && mcpserver.IsCancellation(body)
}
