package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

const (
	// The default lines on a machine of 8 GiB, as their distances from its wall.
	laptopParks, laptopRefuses = 8 << 30 / 5, 8 << 30 / 15
	// Left alone, the fill would go 1.4 GiB past the wall.
	fillRoom, fillMiB            = 1536 << 20, 4608
	fillSessions, fillSessionMiB = 8, 400
)

// fillTrial is what came of one fill. Memory is in MiB, and time in seconds.
type fillTrial struct{ rate, pastWall, paused, parking float64 }

// brake has a build fill memory at 4 GiB/s, towards lines that are raised to meet it.
func (b *bench) brake() {
	const trials = 3
	l, _ := b.lab(0)
	if l.Available() < 12<<30 {
		b.Fatalf("the fill needs 12 GiB of memory to be available")
	}
	l.InstallHog()
	sessions := make([]*lab.Agent, fillSessions)
	var all []fillTrial
	var rates []float64
	for range trials {
		for i, session := range sessions {
			if session == nil || !session.Alive() {
				sessions[i] = l.Claude(lab.Launch{Env: []string{fmt.Sprint("STANDIN_HOLD_MIB=", fillSessionMiB)}})
			}
		}
		trial := b.fill(l)
		all, rates = append(all, trial), append(rates, trial.rate/1024)
	}
	nearest := slices.MaxFunc(all, func(a, b fillTrial) int { return cmp.Compare(a.pastWall, b.pastWall) })
	b.report("A fill at 4 GiB/s: past the wall of 8 GiB", nearest.pastWall, 0, "MiB", fmt.Sprintf("worst of %d; it reached %.1f GiB/s", trials, rates))
	slowest := slices.MaxFunc(all, func(a, b fillTrial) int { return cmp.Compare(a.paused-a.parking, b.paused-b.parking) })
	b.report("The time that it loses", slowest.paused, slowest.parking+1, "s", fmt.Sprintf("the parks took %.2f", slowest.parking))
}

func (b *bench) fill(l *lab.Lab) (trial fillTrial) {
	hog := strings.Fields(fmt.Sprintf("hog -size %d -workers 2 -rate 4096 -huge -hold 0s", fillMiB))
	wall := l.RaiseLines(fillRoom, laptopParks-laptopRefuses) - laptopRefuses
	arm(l, "off", "1h")
	pane, daemon := l.Shell(lab.Bash), l.Daemon()
	waitEligible(l, fillSessions)

	// A virtual machine is slow to supply a page, unless it was freed a moment ago.
	for range 2 {
		l.Run(hog[0], hog[1:]...).WantCode(0)
	}
	arm(l, "30s", "0")
	daemon.Signal(syscall.SIGHUP)
	daemon.WaitLog("idle for 0s")
	output, began := l.WriteFile("fill.log", ""), time.Now()
	pane.Run(fmt.Sprintf("%s >%s; echo status $? >>%[2]s", strings.Join(hog, " "), output))

	least, said := int64(math.MaxInt64), []byte{}
	for !bytes.Contains(said, []byte("status")) {
		time.Sleep(2 * time.Millisecond)
		least = min(least, l.Available())
		said, _ = os.ReadFile(output) // a failed read is tried again
	}
	if _, err := fmt.Sscanf(string(said), "started\nrate %f\n", &trial.rate); err != nil || !bytes.Contains(said, []byte("status 0")) {
		b.Fatalf("the fill failed:\n%s", said)
	}
	trial.pastWall, trial.paused = float64(wall-least)/(1<<20), daemon.Metric("reaper_brake_seconds_total")
	if log := daemon.Stop().WantCode(0).Stderr; trial.pastWall > 0 {
		b.Logf("%s", log)
	}
	trial.parking = parkingTime(shelf.At(l.StateDir).Events(), began).Seconds()
	return trial
}

func arm(l *lab.Lab, brake, idle string) {
	l.Set("pressure.brake", brake)
	l.Set("pressure.idle", idle)
	l.Set("pressure.host_idle", idle)
}

// parkingTime is how long, since a time, at least one park was under way.
func parkingTime(events []shelf.Event, since time.Time) (total time.Duration) {
	began := func(e shelf.Event) time.Time { return e.At.Add(-time.Duration(e.Seconds * float64(time.Second))) }
	slices.SortFunc(events, func(a, b shelf.Event) int { return began(a).Compare(began(b)) })
	for _, e := range events {
		if e.Kind == shelf.EventPark && e.At.After(since) {
			total, since = total+min(e.At.Sub(since), e.At.Sub(began(e))), e.At
		}
	}
	return total
}
