package pressure

import (
	"errors"
	"fmt"
	"testing"
	"time"
)

func TestMacKernelLevel(t *testing.T) {
	for value, level := range map[uint32]Level{1: OK, 2: Low, 4: Critical} {
		mac := macHost{sysctl: func() (uint32, error) { return value, nil }}
		got, err := mac.host(Settings{})
		if want := (Scope{Kind: Host, Name: "host", Level: level, Refuses: true}); got != want || err != nil {
			t.Errorf("%d gives %+v, %v", value, got, err)
		}
	}
}

func TestMacFallsBackOnTheCommand(t *testing.T) {
	var now time.Time
	var output string
	runs := 0
	mac := macHost{
		sysctl: func() (uint32, error) { return 0, errors.ErrUnsupported },
		report: func() ([]byte, error) { runs++; return []byte(output), nil },
		now:    func() time.Time { return now },
	}
	for free, want := range map[int]Level{80: OK, 42: OK, 41: Low, 28: Critical} {
		now, runs = now.Add(reportFor), 0
		output = fmt.Sprintf("The system has 17179869184 (1048576 pages with a page size of 16384).\nSystem-wide memory free percentage: %d%%\n", free)
		for range 2 {
			if got, err := mac.host(Settings{}); got.Level != want || err != nil || runs != 1 {
				t.Errorf("%d %% free gives %v, %v after %d runs", free, got.Level, err, runs)
			}
		}
	}
	now, output = now.Add(reportFor), "Usage: memory_pressure [options]"
	if got, err := mac.host(Settings{}); err == nil {
		t.Errorf("the usage text gives %+v", got)
	}
}
