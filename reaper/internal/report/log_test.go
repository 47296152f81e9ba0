package report

import (
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
)

func TestSavingsCountParksThatWorkedAndEachBuildOnce(t *testing.T) {
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	park := func(at time.Duration, result shelf.Result, freed int64) shelf.Event {
		return shelf.Event{At: start.Add(at), Kind: shelf.EventPark, Result: result, Freed: freed}
	}
	pause := func(at time.Duration, target string) shelf.Event {
		return shelf.Event{At: start.Add(at), Kind: shelf.EventBrake, Title: "make", Target: target, Seconds: 5}
	}
	got := savings([]shelf.Event{
		park(-time.Second, shelf.ResultParked, 1), park(0, shelf.ResultParked, 10), park(0, shelf.ResultClosed, 100), park(0, shelf.ResultFailed, 0),
		{At: start, Kind: shelf.EventPass, Freed: 110},
		pause(0, "a:1.0"), pause(0, "a:2.0"), pause(50*time.Second, "a:1.0"), pause(100*time.Second, "a:1.0"), pause(time.Hour, "a:1.0"),
	}, start)
	if want := (Savings{Parked: 2, Freed: 110, Paused: 3}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
