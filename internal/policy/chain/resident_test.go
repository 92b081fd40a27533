package chain_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

// residentThat is a resident hook that allows everything, but does something else about the path "odd".
func residentThat(odd, fields string) string {
	return recorder + hooksFile("name: guard, resident: true, command: [./hook], "+fields) + script("hook", `
echo $$ >> pids
say() { echo "{\"id\": \"$1\", \"decision\": \"$2\", \"reason\": \"about $3\"}"; }
while read -r line; do
  id=${line#*'"id":"'}; id=${id%%'"'*}
  case $line in
    *'"path":"odd"'*) `+odd+` ;;
    *) say "$id" allow ;;
  esac
done`)
}

const odd, patient = `{"path":"odd"}`, "timeout_ms: 60000"

func TestAResidentStartsOnceAndEndsWithItsWorkspace(t *testing.T) {
	b := hosttest.Open(t, residentThat(`say "$id" deny odd`, patient))
	var calls sync.WaitGroup
	for i := range 40 {
		calls.Go(func() {
			input, want := odd, host.Denied
			if i%2 == 0 {
				input, want = `{"path":"even"}`, host.OK
			}
			if got, text := b.Try("t", input); got != want {
				t.Errorf("%s: %s", input, text)
			}
		})
	}
	calls.Wait()
	testkit.Write(t, b.Dir, "-- .basis/plugins.yaml --\n")
	if err := b.Reload(t.Context()); err != nil {
		t.Fatal(err)
	}
	b.Want(host.OK, "t", "")
	_ = b.Close()
	testkit.Gone(t, b.File("pids")) // which also fails if there is more than one
}

func TestAResidentMayAnswerOutOfOrder(t *testing.T) {
	b := hosttest.Open(t,
		residentThat(`held=$id; echo yes > holding; read -r line; id=${line#*'"id":"'}; say "${id%%'"'*}" allow; say "$held" deny odd`,
			patient))
	done := make(chan string)
	go func() {
		_, text := b.Try("t", odd)
		done <- text
	}()
	testkit.Eventually(t, "the hook holds the first request", func() bool { return b.File("holding") != "" })
	b.Want(host.OK, "t", "")
	testkit.Contains(t, <-done, "about odd")
}

func TestAResidentThatMisbehavesFollowsItsPolicyAndDecidesNoOtherCall(t *testing.T) {
	for _, m := range []struct{ does, want string }{
		{`echo oops >&2; exit 3`, "exited with code 3: oops"},
		{`exec >&-; sleep 60`, "signal"},
		{`sleep 60`, "timed out"},
		{`say other allow`, `with the "id" of a request`},
		{`echo '{"decision": "allow"}'`, `with the "id" of a request`},
		{`echo Welcome; say "$id" allow`, "Welcome"},
		{`head -c 9000000 /dev/zero | tr '\0' x`, "limit of 8 MiB"},
		{`say "$id" maybe`, `the decision "maybe"`},
	} {
		for policy, outcome := range map[string]host.Outcome{"deny": host.Denied, "allow": host.OK} {
			t.Run(m.want+"/"+policy, func(t *testing.T) {
				t.Parallel()
				timeout := patient
				if m.want == "timed out" {
					timeout = "timeout_ms: 2000"
				}
				b := hosttest.Open(t, residentThat(m.does, timeout+", on_failure: "+policy))
				b.Want(outcome, "t", odd)
				b.Want(host.OK, "t", "")
				log := b.Audit()
				testkit.Contains(t, log[0].Steps[0].Decision+": "+log[0].Steps[0].Reason, "failed: ", m.want)
				if next := log[1].Steps[0]; next.Decision != "allow" {
					t.Errorf("the next call got %+v", next)
				}
				_ = b.Close()
				for _, pid := range strings.Fields(b.File("pids")) {
					testkit.Gone(t, pid)
				}
			})
		}
	}
}

func TestALateAnswerToACancelledCallIsNoFault(t *testing.T) {
	b := hosttest.Open(t,
		residentThat(`echo yes > holding; read -r line; say "$id" deny odd; id=${line#*'"id":"'}; say "${id%%'"'*}" allow`, patient))
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := b.Call(ctx, host.Request{Tool: "t", Input: []byte(odd)})
		done <- err
	}()
	testkit.Eventually(t, "the hook holds the first request", func() bool { return b.File("holding") != "" })
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	b.Want(host.OK, "t", "")
}

func TestAnEditedResidentNeedsConsentAndThenRestarts(t *testing.T) {
	b := hosttest.New(t, residentThat(`say "$id" allow`, patient))
	var trusted sync.Map
	trust := func() {
		report, _ := b.Builder.Inspect()
		for _, e := range report.Entries {
			trusted.Store(e.Digest, true)
		}
	}
	b.Builder = b.Builder.WithGate(func(e host.Entry) error {
		if _, ok := trusted.Load(e.Digest); !ok {
			return errors.New("no consent")
		}
		return nil
	})
	trust()
	b.Open().Want(host.OK, "t", odd)
	testkit.Write(t, b.Dir, residentThat(`say "$id" deny "the new version"`, patient))
	b.Want(host.Denied, "t", odd, "no consent")
	trust()
	b.Want(host.Denied, "t", odd, "about the new version")
	trusted.Clear()
	b.Want(host.Denied, "t", "", "no consent")
}

func TestACallThatBreaksAResidentDoesNotDecideThoseBehindIt(t *testing.T) {
	file := residentThat(`[ -e holding ] || { echo yes > holding; read -r line; }; echo debug`, patient+", on_failure: allow")
	b := hosttest.Open(t, strings.Replace(file, `*) say "$id" allow`, `*) say "$id" deny`, 1))
	done := make(chan host.Outcome)
	go func() {
		outcome, _ := b.Try("t", odd)
		done <- outcome
	}()
	testkit.Eventually(t, "the hook holds the first request", func() bool { return b.File("holding") != "" })
	b.Want(host.Denied, "t", "", `denied by hook "guard"`)
	if outcome := <-done; outcome != host.OK {
		t.Errorf("the call that broke it ended as %s", outcome)
	}
}

// burst makes calls at once, and counts those that ran.
func burst(b *hosttest.Bed, size int) int {
	var calls sync.WaitGroup
	var ran atomic.Int32
	for range size {
		calls.Go(func() {
			if outcome, _ := b.Try("t", odd); outcome == host.OK {
				ran.Add(1)
			}
		})
	}
	calls.Wait()
	return int(ran.Load())
}

func TestAResidentKeepsItsQuotaUnderAQueueLongerThanItsTimeout(t *testing.T) {
	t.Parallel()
	const quota = `sleep 0.15; n=$((n+1)); if [ $n -le 10 ]; then say "$id" allow; else say "$id" deny quota; fi`
	b := hosttest.Open(t, residentThat(quota, "timeout_ms: 10000, on_failure: allow"))
	if ran, pids := burst(b, 80), strings.Fields(b.File("pids")); ran != 10 || len(pids) != 1 {
		t.Errorf("%d calls ran, and there were %d processes", ran, len(pids))
	}
}

func TestTheRequestsThatAResidentLeavesShareOneSpare(t *testing.T) {
	const diesOnce = `[ -e died ] || { touch died; for i in $(seq 19); do read -r line; done; exit 3; }; say "$id" allow`
	b := hosttest.Open(t, residentThat(diesOnce, patient))
	// There are two, unless a straggler comes after the spare has ended.
	if ran, pids := burst(b, 20), strings.Fields(b.File("pids")); ran != 20 || len(pids) > 10 {
		t.Errorf("%d calls ran, and there were %d processes", ran, len(pids))
	}
}

func TestAResidentThatHangsOnEverythingIsNotStartedForEachCall(t *testing.T) {
	t.Parallel()
	b := hosttest.Open(t, residentThat(`:`, "timeout_ms: 1000"))
	if ran, pids := burst(b, 40), strings.Fields(b.File("pids")); ran != 0 || len(pids) > 20 {
		t.Errorf("%d calls ran, and there were %d processes", ran, len(pids))
	}
}

func TestAResidentThatAnswersOthersOutlivesATimeout(t *testing.T) {
	t.Parallel()
	b := hosttest.Open(t, residentThat(`echo yes > holding`, "timeout_ms: 10000"))
	done := make(chan string)
	go func() {
		_, text := b.Try("t", odd)
		done <- text
	}()
	testkit.Eventually(t, "the hook holds the first request", func() bool { return b.File("holding") != "" })
	b.Want(host.OK, "t", "")
	testkit.Contains(t, <-done, "timed out")
	b.Want(host.OK, "t", "")
	if pids := strings.Fields(b.File("pids")); len(pids) != 1 {
		t.Errorf("the processes were %v", pids)
	}
}
