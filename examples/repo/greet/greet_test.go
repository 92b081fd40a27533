package greet

import "testing"

func TestGreet(t *testing.T) {
	if got := English().Greet("world"); got != "Hello, world!" {
		t.Errorf("got %q", got)
	}
}
