package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// restWindow holds exactly two surveys.
const restWindow = 2 * time.Minute

// rest watches two daemons at rest while a third runs pass after pass. Sharing
// the two minutes can only add to the CPU time of the first two.
func (b *bench) rest() {
	resting := []struct {
		sessions int
		percent  float64
		daemon   *lab.Process
		cpu      time.Duration
	}{{sessions: 5, percent: 0.1}, {sessions: 50, percent: 0.5}}
	for i, r := range resting {
		l, _ := b.lab(r.sessions)
		resting[i].daemon = l.Daemon()
		waitEligible(l, r.sessions)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		b.growth()
	}()

	for i, r := range resting {
		resting[i].cpu = -b.cpu(r.daemon)
	}
	for range restWindow / time.Minute {
		time.Sleep(time.Minute)
		for _, r := range resting {
			r.daemon.Exposition()
		}
	}
	for _, r := range resting {
		used := r.cpu + b.cpu(r.daemon)
		at := fmt.Sprintf("At rest with %d sessions: ", r.sessions)
		b.report(at+"resident", b.mebibytes(r.daemon, "VmRSS"), 25, "MiB", "")
		b.report(at+"CPU", 100*used.Seconds()/restWindow.Seconds(), r.percent, "%", "")
	}
	<-done
}

// growth compares the second thousand of 10,000 passes with the last.
func (b *bench) growth() {
	const passes, stretch = 10_000, 1_000
	l, _ := b.lab(2)
	l.Set("survey.every", "1ms")
	daemon, count := l.Daemon(), l.CountSurveys()
	var memory, descriptors [passes / stretch][]float64
	for done := 0; done < passes; done = count() {
		open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", daemon.PID))
		b.check(err)
		i := done / stretch
		memory[i], descriptors[i] = append(memory[i], b.mebibytes(daemon, "RssAnon")), append(descriptors[i], float64(len(open)))
		time.Sleep(100 * time.Millisecond)
	}
	daemon.Stop().WantCode(0)

	// A pass has files open for a while, so it is the fewest that a leak would raise.
	last := len(memory) - 1
	was, is := slices.Min(descriptors[1]), slices.Min(descriptors[last])
	b.report("Growth over 10,000 passes: descriptors", is-was, 0, "more", fmt.Sprintf("%.0f to %.0f", was, is))
	// Go's heap breathes by some hundred KiB.
	was, is = median(memory[1]), median(memory[last])
	b.report("Growth over 10,000 passes: memory", is-was, 0.5, "MiB", fmt.Sprintf("%.1f to %.1f", was, is))
}
