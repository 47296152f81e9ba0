package reaper

import (
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
)

const (
	// shortestWindow is the least time over which CPU use tells work from rest.
	shortestWindow = time.Second
	// leastAllowance keeps one garbage collection from failing a short window.
	leastAllowance = 150 * time.Millisecond
)

// usage adds up a tree. A process that has just gone costs nothing.
func usage(tree []proctree.Detail) (total proctree.Usage) {
	for _, p := range tree {
		if one, err := p.Usage(); err == nil {
			total.Memory += one.Memory
			total.CPU += one.CPU
		}
	}
	return total
}

// weigh reads what the session costs, and objects if that is more CPU than quiet
// in a minute. It keeps a sample as the next baseline once in every survey period.
func (s *session) weigh(now time.Time, quiet, period time.Duration) {
	used := usage(s.tree)
	s.Memory = used.Memory
	s.judgeCPU(shelf.Sample{At: now, CPU: used.CPU}, quiet, period)
}

func (s *session) judgeCPU(sample shelf.Sample, quiet, period time.Duration) {
	var baseline *shelf.Sample
	for _, earlier := range s.Samples {
		if sample.At.Sub(earlier.At) >= shortestWindow {
			baseline = &earlier
		}
	}
	// Surveys that pressure brings forward must not shorten the window of the next.
	if n := len(s.Samples); n == 0 {
		s.Samples = []shelf.Sample{sample}
	} else if last := s.Samples[n-1]; sample.At.Sub(last.At) >= max(shortestWindow, period*9/10) {
		s.Samples = []shelf.Sample{last, sample}
	}

	if baseline == nil {
		s.Skips.Add(agent.FirstSight, "it has only just been found, so its CPU use is not known yet")
		return
	}
	// The total falls when a child leaves the tree and takes its time along.
	used, window := max(sample.CPU-baseline.CPU, 0), sample.At.Sub(baseline.At)
	s.cpu = time.Duration(float64(used) / window.Minutes())
	if s.cpu > quiet && (window >= time.Minute || used > leastAllowance) {
		s.Skips.Add(agent.CPU, "it is using %.1f s of CPU a minute; quiet is %.1f s", s.cpu.Seconds(), quiet.Seconds())
	}
}
