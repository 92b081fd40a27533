// Package listener is the server's end of package handover.
package listener

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/basisd/basisd/internal/front/handover"
	"github.com/basisd/basisd/internal/process/flock"
)

// Handler takes a request, or declines it by not calling answer. That reports whether the hook has logged the call and will give
// its agent the answer. ctx ends when the hook has gone, or the server is stopping.
type Handler func(ctx context.Context, r handover.Request, answer func(handover.Answer) (taken bool))

// Start serves the hooks of the workspace at root, until ctx ends or stop is called.
func Start(ctx context.Context, root string, handle Handler) (stop func(), _ error) {
	if err := os.MkdirAll(handover.Folder(), 0o700); err != nil {
		return nil, err
	}
	folder, err := handover.OpenFolder()
	if err != nil {
		return nil, err
	}
	l, err := listen(ctx, folder, root)
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() {
		<-ctx.Done()
		_, _ = l.Close(), folder.Close() // in that order, since the socket is removed by way of the folder
	})
	serving.Go(func() {
		for ctx.Err() == nil {
			if hook, err := l.AcceptUnix(); err == nil {
				serving.Go(func() { serve(ctx, hook, handle) })
			} else if ctx.Err() == nil {
				time.Sleep(50 * time.Millisecond) // for a descriptor to come free
			}
		}
	})
	return func() {
		cancel()
		serving.Wait()
	}, nil
}

// listen also removes the sockets of servers that were killed. The lock keeps it from one that is bound and not yet listening.
func listen(ctx context.Context, folder *os.File, root string) (*net.UnixListener, error) {
	prefixOf, err := handover.Prefixer()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, handover.Timeout)
	defer cancel()
	unlock, err := flock.Folder(ctx, folder.Name())
	if err != nil {
		return nil, err
	}
	defer unlock()
	names, _ := folder.Readdirnames(0)
	for _, name := range names {
		if other, err := new(net.Dialer).DialContext(ctx, "unix", handover.Address(folder, name)); err == nil {
			_ = other.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(handover.Address(folder, name))
		}
	}
	return net.ListenUnix("unix", &net.UnixAddr{Name: handover.Address(folder, prefixOf(root)+rand.Text()[:8])})
}

var errHookGone = errors.New("the hook's process was ended")

func serve(server context.Context, hook *net.UnixConn, handle Handler) {
	defer hook.Close()
	defer context.AfterFunc(server, func() { _ = hook.Close() })()
	r, err := accept(hook)
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancelCause(server)
	defer cancel(nil)
	lastWord := make(chan byte, 1)
	go func() {
		word := []byte{0}
		if _, _ = hook.Read(word); word[0] != handover.Taken {
			cancel(errHookGone)
		}
		lastWord <- word[0]
	}()
	finish, answered := keepAlive(hook), false
	handle(ctx, r, func(a handover.Answer) bool {
		answered = true
		if server.Err() != nil {
			return false // it may say that we were interrupted, which is no reason to block the call
		}
		unsent := finish(a.Encode())
		word := <-lastWord
		if unsent != nil && word == 0 && server.Err() == nil { // the hook was killed, so nobody else will log its call
			_ = a.Log()
		}
		return word == handover.Taken
	})
	if !answered {
		_ = finish([]byte{handover.Declined})
	}
}

// accept reads the request of a peer that may make one.
func accept(hook *net.UnixConn) (r handover.Request, err error) {
	raw, err := hook.SyscallConn()
	if err != nil {
		return r, err
	}
	pid, stranger := 0, error(nil)
	if err := errors.Join(raw.Control(func(fd uintptr) { pid, stranger = handover.Peer(int(fd)) }), stranger); err != nil {
		return r, err
	}
	_ = hook.SetDeadline(time.Now().Add(2 * time.Minute)) // by when its agent has given up on it
	r, err = handover.ReadRequest(hook)
	r.PID = pid
	return r, err
}

// keepAlive tells the hook that we are at work, until finish sends it the outcome or the connection closes.
func keepAlive(hook net.Conn) (finish func(outcome []byte) error) {
	var mu sync.Mutex
	finished := false
	go func() {
		for err := error(nil); err == nil; {
			time.Sleep(handover.Timeout / 8)
			mu.Lock()
			if err = net.ErrClosed; !finished {
				_, err = hook.Write([]byte{handover.Working})
			}
			mu.Unlock()
		}
	}()
	return func(outcome []byte) error {
		mu.Lock()
		defer mu.Unlock()
		finished = true
		_, err := hook.Write(outcome)
		return err
	}
}
