package oauth

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"
	"time"
)

// key seals a login. The keyring holds that and not the tokens, so a refresh is
// one write to a file, which neither a keyring that has since been locked nor its limit on size can fail.
type key = cipher.AEAD

const keyringService = "basisd"

var (
	keyringTimeout = 10 * time.Second
	errNoKeyring   = errors.New("this session has no keyring")
)

// keyringCall is a request to the keyring, which cannot be cancelled and may wait for a password for ever.
type keyringCall struct {
	began  time.Time
	done   chan struct{}
	secret string
	err    error
}

func callKeyring(request func() (string, error)) *keyringCall {
	c := &keyringCall{began: time.Now(), done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.secret, c.err = request()
	}()
	return c
}

func (c *keyringCall) wait(ctx context.Context) (string, error) {
	if !isClosed(c.done) {
		select {
		case <-c.done:
		case <-time.After(time.Until(c.began.Add(keyringTimeout))):
			return "", errors.New("the keyring does not answer, and may be locked")
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
	return c.secret, c.err
}

// lookups has the latest for each key, so that a locked keyring asks for its password once, and not for each request.
var lookups = struct {
	sync.Mutex
	of map[string]*keyringCall
}{of: map[string]*keyringCall{}}

func findKey(ctx context.Context, id string) (key, error) {
	const askAgainAfter = time.Minute
	lookups.Lock()
	c := lookups.of[id]
	if c == nil || isClosed(c.done) && c.err != nil && time.Since(c.began) > askAgainAfter {
		c = callKeyring(func() (string, error) { return keyringGet(id) })
		lookups.of[id] = c
	}
	lookups.Unlock()
	secret, err := c.wait(ctx)
	if err != nil {
		return nil, keyringError{err}
	}
	return keyOf(secret)
}

// keyringError is a key that could not be fetched.
type keyringError struct{ error }

// newKey makes a key, and reads it back to be sure that the keyring has it.
func newKey(ctx context.Context, id string) (key, error) {
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // which never fails
	if _, err := callKeyring(func() (string, error) { return "", keyringSet(id, hex.EncodeToString(secret)) }).wait(ctx); err != nil {
		return nil, err
	}
	return findKey(ctx, id)
}

// dropKey does its best: a key that is left behind opens nothing.
func dropKey(ctx context.Context, id string) {
	_, _ = callKeyring(func() (string, error) { return "", keyringDelete(id) }).wait(ctx)
}

func keyOf(secret string) (key, error) {
	raw, _ := hex.DecodeString(secret) // what is left of a damaged one has the wrong size
	block, err := aes.NewCipher(raw)
	if err != nil {
		return nil, fmt.Errorf("its key in the keyring is damaged: %w", err)
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
