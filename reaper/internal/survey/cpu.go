package survey

import (
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
)

// leastAllowance keeps one garbage collection from failing a short window.
const leastAllowance = 150 * time.Millisecond

// judgeCPU objects if the session uses more CPU than quiet in a minute. It keeps
// a sample as the next baseline once in every survey period.
func judgeCPU(s *model.Live, sample shelf.Sample, quiet, period time.Duration) {
	var baseline *shelf.Sample
	for _, earlier := range s.Samples {
		if sample.At.Sub(earlier.At) >= model.ShortestWindow {
			baseline = &earlier
		}
	}
	// Surveys that pressure brings forward must not shorten the window of the next.
	if n := len(s.Samples); n == 0 {
		s.Samples = []shelf.Sample{sample}
	} else if last := s.Samples[n-1]; sample.At.Sub(last.At) >= max(model.ShortestWindow, period*9/10) {
		s.Samples = []shelf.Sample{last, sample}
	}

	if baseline == nil {
		s.Skips.Add(agent.FirstSight, "it has only just been found, so its CPU use is not known yet")
		return
	}
	// The total falls when a child leaves the tree and takes its time along.
	used, window := max(sample.CPU-baseline.CPU, 0), sample.At.Sub(baseline.At)
	s.CPU = time.Duration(float64(used) / window.Minutes())
	loud := func(used time.Duration) bool {
		return time.Duration(float64(used)/window.Minutes()) > quiet && (window >= time.Minute || used > leastAllowance)
	}
	if !loud(used) {
		return
	}
	who := "it"
	if loud(sample.Children - baseline.Children) {
		s.Restless = false // a status line does not explain it
	} else {
		who, s.OwnBurn = "the agent itself", len(s.Doubts) == 0
	}
	s.Skips.Add(agent.CPU, "%s is using %.1f s of CPU a minute; quiet is %.1f s", who, s.CPU.Seconds(), quiet.Seconds())
}
