package units

import (
	"testing"
	"time"
)

func TestFormats(t *testing.T) {
	for _, test := range [][2]string{
		{Size(0), "0 MiB"},
		{Size(480 * mib), "480 MiB"},
		{Size(-3 * gib / 2), "-1.5 GiB"},
		{Share(1843*mib, 16*gib), "1.8 of 16.0 GiB"},
		{Share(480*mib, 16*gib), "480 MiB of 16.0 GiB"},
		{Age(-time.Second), "0s"},
		{Age(299 * time.Second), "4m"},
		{Age(6 * time.Hour), "6h"},
		{Age(365 * time.Minute), "6h05m"},
		{Age(47 * time.Hour), "47h"},
		{Age(80 * time.Hour), "3d"},
		{Count(1, "pane"), "1 pane"},
		{Count(0, "pane"), "0 panes"},
	} {
		if got, want := test[0], test[1]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
