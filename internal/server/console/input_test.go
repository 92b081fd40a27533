package console

import "testing"

func TestACommandsWordsShowTheirEnds(t *testing.T) {
	if got := gist([]byte(`{"argv": ["sh", "-c", "echo a; exit 3", ""]}`)); got != `sh -c "echo a; exit 3" ""` {
		t.Errorf("the gist is %s", got)
	}
}
