package daemon

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
)

// overhear returns a onceLog, and a function that has the same thing happen
// three times and checks what is said.
func overhear(t *testing.T) (*onceLog, func(happen func(), want ...string)) {
	t.Helper()
	core, logs := observer.New(zap.InfoLevel)
	return newOnceLog(zap.New(core).Sugar()), func(happen func(), want ...string) {
		t.Helper()
		for range 3 {
			happen()
		}
		var said []string
		for _, entry := range logs.TakeAll() {
			said = append(said, entry.Message)
		}
		if diff := cmp.Diff(want, said); diff != "" {
			t.Error(diff)
		}
	}
}

func heldBy(title string, mebibytes int64, code agent.Code) *model.Verdict {
	v := &model.Verdict{Live: &model.Live{}}
	v.Title, v.Memory, v.Cgroup, v.Process.PID = title, mebibytes<<20, "/"+title, int(title[0])
	if v.Chosen = code == ""; !v.Chosen {
		v.Reasons.Add(code, "for a reason")
	}
	return v
}

func inMebibytes(s pressure.Scope) pressure.Scope {
	s.Used, s.Limit, s.ParkBelow, s.RefuseBelow = s.Used<<20, s.Limit<<20, s.ParkBelow<<20, s.RefuseBelow<<20
	return s
}

func TestLogTellsEachTurnOfAShortageOnce(t *testing.T) {
	l, says := overhear(t)
	reads := func(headrooms ...int64) func() {
		return func() {
			for _, headroom := range headrooms {
				l.levels([]pressure.Scope{inMebibytes(hostWith(headroom))}, false)
			}
		}
	}
	says(reads(900, 310))
	says(reads(290, 310), "memory is low (host): 290 of 1000 MiB free")
	says(reads(90, 110), "memory is critical (host): 90 of 1000 MiB free")
	says(reads(400), "memory is ok again (host): 400 of 1000 MiB free")
	says(reads(250), "memory is low (host): 250 of 1000 MiB free")
}

func TestLogExplainsOnceWhyNothingIsParked(t *testing.T) {
	l, says := overhear(t)
	stuck := func(scope pressure.Scope, verdicts ...*model.Verdict) func() {
		return func() { l.nothingToPark([]pressure.Scope{inMebibytes(scope)}, verdicts) }
	}
	a, b, c := heldBy("a", 100, agent.Draft), heldBy("b", 200, agent.Busy), heldBy("c", 300, agent.Busy)
	says(stuck(hostWith(250), a, heldBy("new", 1, agent.FirstSight)))
	says(stuck(hostWith(250), a, b, c), "nothing can be parked, with 250 of 1000 MiB free: 500 MiB in 2 sessions (busy), 100 MiB in 1 session (draft)")
	says(stuck(hostWith(200), a, b))
	says(stuck(cgroupWith(200), a, b), "nothing can be parked, with 200 of 1000 MiB free: no agent holds any")
	says(stuck(hostWith(50), a), "nothing can be parked, with 50 of 1000 MiB free: 100 MiB in 1 session (draft)")

	// After a park that was not enough, it is news again.
	l.outcome(model.Session{Title: "d", Action: model.ActionPark, Result: shelf.ResultParked, Memory: 10 << 20, IdleSeconds: 240}, nil)
	says(stuck(hostWith(60), a),
		"parked d after 4m idle: freed 10 MiB",
		"nothing can be parked, with 60 of 1000 MiB free: 100 MiB in 1 session (draft)")
}

func TestLogRepeatsNothing(t *testing.T) {
	l, says := overhear(t)
	says(func() { l.problem("survey", errors.Join(errors.New("one"), errors.New("two"))) }, "survey: one\ntwo")
	says(func() { l.problem("survey", errors.New("three")) }, "survey: three")
	says(func() { l.problem("survey", nil) })
	says(func() { l.problem("survey", errors.New("three")) }, "survey: three")

	says(func() { l.pause(false) })
	says(func() { l.pause(true) }, `paused: nothing is parked until "reaper auto on"`)
	says(func() { l.pause(false) }, "no longer paused")

	says(func() { l.outcome(heldBy("a", 1, agent.Draft).Describe(time.Time{}), nil) }, "left a running (draft): for a reason")

	a, b := heldBy("a", 100, ""), heldBy("b", 200, "")
	now := a.LastActive.Add(time.Hour)
	says(func() { l.wouldPark([]*model.Verdict{a}, now) }, "would park a after 1h idle: freeing 100 MiB")
	says(func() { l.wouldPark([]*model.Verdict{a, b}, now) }, "would park b after 1h idle: freeing 200 MiB")
}

// hostWith returns a reading of a host that parks below 300 bytes of headroom, and is critical below 100.
func hostWith(headroom int64) pressure.Scope {
	level := pressure.OK
	for _, line := range []int64{300, 100} {
		if headroom < line {
			level++
		}
	}
	return pressure.Scope{Kind: pressure.Host, Name: "host", Level: level, Sized: true, Limit: 1000, Used: 1000 - headroom, ParkBelow: 300, RefuseBelow: 100}
}

func cgroupWith(headroom int64) pressure.Scope {
	s := hostWith(headroom)
	s.Kind, s.Name = pressure.Cgroup, "/cap"
	return s
}
