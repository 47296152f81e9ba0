package metrics

import (
	"testing"
	"time"
)

func TestBrake(t *testing.T) {
	m := New("test")
	m.BrakeOn()
	expect(t, m, `reaper_brake_on 1`, `reaper_brakes_total 0`, `reaper_last_resorts_total 0`)
	m.BrakeOff(1500 * time.Millisecond)
	m.LastResort()
	expect(t, m, `reaper_brake_on 0`, `reaper_brakes_total 1`, `reaper_brake_seconds_total 1.5`, `reaper_last_resorts_total 1`)
}
