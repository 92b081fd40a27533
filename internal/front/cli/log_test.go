package cli

import (
	"testing"
	"time"
)

func TestSinceTakesSpansAndDates(t *testing.T) {
	local := func(day, hour, minute int) time.Time { return time.Date(2026, 1, day, hour, minute, 0, 0, time.Local) }
	now := local(20, 12, 0)
	for text, want := range map[string]time.Time{
		"":                          {},
		"90m":                       local(20, 10, 30),
		"7d":                        local(13, 12, 0),
		"2026-01-05":                local(5, 0, 0),
		"2026-01-05 08:30":          local(5, 8, 30),
		"2026-01-05T08:30:00+02:00": time.Date(2026, 1, 5, 6, 30, 0, 0, time.UTC),
	} {
		if got, err := parseSince(text, now); err != nil || !got.Equal(want) {
			t.Errorf("--since %q = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"7", "d", "-1h", "-1d", "yesterday", "2026-13-01"} {
		if got, err := parseSince(text, now); err == nil {
			t.Errorf("--since %q = %v, want an error", text, got)
		}
	}
}
