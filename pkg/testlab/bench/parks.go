package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// reaction times from the start of a growth that crosses the budget to the echo of the first key.
func (b *bench) reaction() {
	const trials, others, size = 7, 42, 32 << 20
	l, _ := b.lab(0)
	var victims []*lab.Agent
	for range trials {
		victims = append(victims, l.Claude(lab.Launch{Env: []string{fmt.Sprint("STANDIN_HOLD_MIB=", size>>20)}}))
	}
	b.start(l, others)
	grower := l.Grower()
	l.Set("pressure.idle", "0")
	l.SetBudget(size)
	l.Daemon()
	waitEligible(l, trials+others)

	var times []float64
	for i, victim := range victims {
		screen, headroom := victim.Tap(), l.Status().Budget().HeadroomBytes
		time.Sleep(time.Duration(i) * 40 * time.Millisecond) // to cross at every phase of the polling
		crossed := time.Now()
		grower.Grow(headroom + 4<<20)
		times = append(times, screen.Await("exit").Sub(crossed).Seconds())
		victim.WaitRecord("parked")
	}
	b.report("Line crossed → first key, 50 sessions", slices.Max(times), 0.3, "s", fmt.Sprintf("worst of %d; median %.2f", trials, median(times)))
}

// onePark times parks and bare exits in turn, each from the echo of /exit.
func (b *bench) onePark() {
	const trials = 3
	l, agents := b.lab(2 * trials)
	waitEligible(l, len(agents))
	var parks, exits []float64
	for pair := range slices.Chunk(agents, 2) {
		screen := pair[0].Tap()
		pair[0].Paste("/exit")
		firstKey := screen.Await("exit")
		pair[0].Keys("Enter")
		exits = append(exits, screen.Await(lab.Prompt).Sub(firstKey).Seconds())

		screen = pair[1].Tap()
		pass := l.StartReaper("park-now", "--json", "--only", pair[1].ID)
		firstKey = screen.Await("exit")
		parks = append(parks, screen.Await("&& claude").Sub(firstKey).Seconds())
		pass.Wait().Report().WantParked(pair[1])
	}
	b.report("One real session: first key → command typed", median(parks), 1.5*median(exits)+0.3, "s", fmt.Sprintf("a bare /exit %.2f", median(exits)))
}

func (b *bench) bulkPark() {
	const sessions = 47
	l, agents := b.lab(sessions)
	waitEligible(l, sessions)
	var pass lab.Report
	took := seconds(func() { pass = l.ParkNow("--idle", "0") })
	var freed int64
	for _, a := range agents {
		freed += pass.WantParked(a).MemoryBytes
	}
	b.report("47 real idle sessions → all parked", took, 20, "s", fmt.Sprintf("freed %.1f GiB", float64(freed)/(1<<30)))
}
