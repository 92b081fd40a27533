package questions

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestAYesLetsOneCallPass(t *testing.T) {
	f := In(t.TempDir())
	_, code, err := f.Ask("key", Question{})
	testkit.Must(t, err, f.Answer(code, true, "ada"))
	if err := f.Answer(code, true, "bob"); !errors.Is(err, ErrNoQuestion) {
		t.Errorf("a second answer: %v", err)
	}
	var passed atomic.Int32
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() {
			if allowed, _, _ := f.Ask("key", Question{}); allowed != nil && allowed.User == "ada" {
				passed.Add(1)
			}
		})
	}
	if calls.Wait(); passed.Load() != 1 {
		t.Errorf("%d calls passed", passed.Load())
	}
}

func TestQuestionsAreFewAndExpire(t *testing.T) {
	f := In(t.TempDir())
	for i := range maxWaiting + 1 {
		if _, _, err := f.Ask(fmt.Sprint(i), Question{}); (err != nil) != (i == maxWaiting) {
			t.Fatalf("question %d: %v", i, err)
		}
	}
	testkit.Must(t, f.Answer(f.List()[0].Code, true, "ada"))
	for _, path := range f.files() {
		testkit.Must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-Life-time.Minute)))
	}
	if allowed, _, err := f.Ask("0", Question{}); allowed != nil || err != nil || len(f.List()) != 1 {
		t.Errorf("allowed is %v, and %d wait: %v", allowed, len(f.List()), err)
	}
}

func TestADamagedQuestionIsAskedAgain(t *testing.T) {
	f := In(t.TempDir())
	_, _, err := f.Ask("key", Question{})
	testkit.Must(t, err, os.WriteFile(f.files()[0], []byte("{"), 0o600))
	if _, code, err := f.Ask("key", Question{}); len(f.List()) != 1 || f.List()[0].Code != code {
		t.Errorf("the code is %q, and %v wait: %v", code, f.List(), err)
	}
}
