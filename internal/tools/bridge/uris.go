package bridge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// ourScheme starts a URI that names its server: basisd://SERVER/ and then the server's own.
const ourScheme = "basisd://"

func (c *Client) qualifier() string {
	return ourScheme + strings.TrimSuffix(strings.TrimPrefix(c.prefix, NamePrefix), "__") + "/"
}

// maxStems bounds what is remembered of a server's URIs. One that is not remembered gets its server's name, which always works.
const maxStems = 1000

// knownURIs is the URIs that a server has been seen to use.
type knownURIs struct {
	listed atomic.Bool // its lists have been read since they last changed

	mu    sync.Mutex
	stems []string // how they start
	odd   []string // those, or their templates' starts, that checkSpelling would refuse
}

var stemPattern = regexp.MustCompile(`^[^:{]*:?(//[^/?#{]*/?)?`)

// stemOf returns the scheme and the host of a URI, or as much of them as a template fixes.
func stemOf(uri string) string { return stemPattern.FindString(uri) }

// claims reports whether the server has URIs that start as this one, or this template's, may.
func (k *knownURIs) claims(uri string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	stem, open := stemOf(uri), strings.HasPrefix(uri[len(stemOf(uri)):], "{")
	return slices.ContainsFunc(k.stems, func(own string) bool {
		if start, template := strings.CutSuffix(own, "{"); template {
			return strings.HasPrefix(stem, start) || open && strings.HasPrefix(start, stem)
		}
		return own == stem || open && strings.HasPrefix(own, stem)
	})
}

func (k *knownURIs) claim(uri string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	stem := stemOf(uri)
	if strings.HasPrefix(uri[len(stem):], "{") {
		stem += "{"
	}
	k.stems = remember(k.stems, stem)
}

// allowSpelling takes note of a URI or a template that the server has written itself.
func (k *knownURIs) allowSpelling(uri string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if start, _, _ := strings.Cut(uri, "{"); oddSpelling.MatchString(start) {
		k.odd = remember(k.odd, start)
	}
}

func remember(list []string, item string) []string {
	if len(list) >= maxStems || len(item) > 2000 || slices.Contains(list, item) {
		return list
	}
	return append(list, strings.Clone(item))
}

// oddSpelling finds what a server's URL parser folds away: a capital in the scheme, a control
// character, a space at either end, a dot for a segment, and a letter, a digit or one of -._ in percent-encoding.
var oddSpelling = regexp.MustCompile(
	`^[\w+.-]*[A-Z][\w+.-]*:|[\x00-\x1f\x7f]|^ | $|[/\\]\.\.?([/\\?#]|$)|(?i:%(2[de]|3\d|[46][1-9a-f]|[57][\da]|5f))`)

// checkSpelling refuses another way to write a URI, which would reach a resource past a rule that names it.
func (k *knownURIs) checkSpelling(uri string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	excused := func(start string) bool {
		rest, ok := strings.CutPrefix(uri, start)
		return ok && !oddSpelling.MatchString("x:/"+rest)
	}
	if found := oddSpelling.FindString(uri); found != "" && !slices.ContainsFunc(k.odd, excused) {
		return fmt.Errorf("the URI has %.40q, so it is not in its plain form: write it as the server lists it", found)
	}
	return nil
}
