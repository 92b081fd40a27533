package modeltest

import (
	"crypto/sha256"
	"sync"
)

// lookback is how many segments, counting back from a breakpoint, may end a cached prefix.
const lookback = 20

// A segment is a tool, a block or a message of a prompt, in the order that the model reads them.
type segment struct {
	data       []byte
	breakpoint bool // the prefix that ends here is to be cached
}

// A cache remembers prefixes by their hashes. Unlike the real ones it has no
// least size and never expires, so that short conversations can be tested.
type cache struct{ prefixes sync.Map }

// use caches the prefixes of a prompt. It returns the prompt's tokens, and how
// many of them were read from the cache and written to it.
func (c *cache) use(model string, segments []segment) (total, read, written int) {
	hash := sha256.New()
	hash.Write([]byte(model))
	var hit, hitAt, cached int
	for i, s := range segments {
		hash.Write(s.data)
		total += tokens(len(s.data))
		prefix := string(hash.Sum(nil))
		if _, ok := c.prefixes.Load(prefix); ok {
			hit, hitAt = total, i
		}
		if !s.breakpoint {
			continue
		}
		if i-hitAt < lookback {
			read = hit
		}
		c.prefixes.Store(prefix, true)
		cached = total
	}
	return total, read, cached - read
}

// tokens estimates the tokens in size bytes.
func tokens(size int) int { return size/4 + 1 }
