package main

import (
	"fmt"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

func (b *bench) reaction() {
	l, _ := b.lab(0)
	b.react(l, "Line crossed → first key, 50 sessions", 0.3, func() {})
}

// disturbedReaction has the quietest session on a tmux server that hangs, and another in the hands of a suspended wake.
func (b *bench) disturbedReaction() {
	l, agents := b.lab(1)
	woken := agents[0]
	l.ParkNow("--idle", "0").WantParked(woken)
	pane := l.ShellOnAnotherServer("hung")
	l.Claude(lab.Launch{In: pane, Env: []string{holding}})
	l.Set("survey.tmux_sockets", []string{l.Socket, pane.Format("#{socket_path}")})
	server, err := strconv.Atoi(pane.Format("#{pid}"))
	b.check(err)
	defer func() { b.check(syscall.Kill(server, syscall.SIGCONT)) }()

	b.react(l, "The same, while a tmux server hangs and a `wake` is suspended", 1, func() {
		l.Script("claude", "echo slow to start; exec sleep 600")
		wake := l.StartReaper("wake", woken.SessionID)
		woken.WaitFor("slow to start")
		wake.Signal(syscall.SIGSTOP)
		b.Cleanup(func() { wake.Signal(syscall.SIGKILL) })
		b.check(syscall.Kill(server, syscall.SIGSTOP))
	})
}

// Each session that a crossing parks holds this much.
const (
	victimSize = 32 << 20
	holding    = "STANDIN_HOLD_MIB=32"
)

// react times from the start of a small growth that crosses the budget to the echo of the first key.
func (b *bench) react(l *lab.Lab, measure string, target float64, disturb func()) {
	const trials, sessions, margin = 7, 50, 3 << 20
	earlier := len(l.List().Sessions)
	var screens []*lab.Tap
	var victims []*lab.Agent
	for i := range trials {
		victims = append(victims, l.Claude(lab.Launch{Env: []string{holding}}))
		screens = append(screens, victims[i].Tap())
	}
	b.start(l, sessions-trials-earlier-1)
	grower := l.Grower()
	l.Set("pressure.idle", "0")
	l.SetBudget(victimSize)
	daemon := l.Daemon()
	waitEligible(l, sessions-1)
	disturb()

	headroom := func() int64 {
		const series = `reaper_memory_%s_bytes{kind="budget",scope="budget"}`
		return int64(daemon.Metric(fmt.Sprintf(series, "limit")) - daemon.Metric(fmt.Sprintf(series, "used")))
	}
	var times []float64
	for i, victim := range victims {
		l.Until("room again", func() bool { return headroom() > victimSize/2 })
		// Most of the growth comes first, so that the time it takes is not counted.
		for room := headroom(); room > 2*margin; room = headroom() {
			grower.Grow(room - margin)
			time.Sleep(time.Second + time.Duration(i)*15*time.Millisecond) // to cross at every phase of the polling
		}
		crossed := time.Now()
		grower.Grow(3 * margin)
		times = append(times, screens[i].Await("exit").Sub(crossed).Seconds())
		victim.WaitParked()
	}
	b.report(measure, slices.Max(times), target, "s", fmt.Sprintf("worst of %d; median %.2f", trials, median(times)))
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
		parks = append(parks, screen.Await("exec claude").Sub(firstKey).Seconds())
		pass.Wait().Report().WantParked(pair[1])
	}
	b.report("One real session: first key → command typed", median(parks), 1.5*median(exits)+0.3, "s", fmt.Sprintf("a bare /exit %.2f", median(exits)))
}

// bulkPark times reaper, and then a script that does no more than tell the same sessions to exit.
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

	for _, a := range agents {
		a.Resume()
	}
	waitEligible(l, sessions)
	bare := seconds(func() {
		for _, a := range agents {
			a.Paste("/exit")
			a.Keys("Enter")
		}
		for _, a := range agents {
			a.WaitExit()
		}
	})
	b.report("47 real idle sessions → all parked", took, 1.3*bare, "s", fmt.Sprintf("freed %.1f GiB; a bare script takes %.1f", float64(freed)/(1<<30), bare))
}
