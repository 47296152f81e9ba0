package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// bench is what the experiments share.
type bench struct{ lab.T }

func (b *bench) check(err error) {
	if err != nil {
		b.Fatalf("%v", err)
	}
}

// lab returns one with idle sessions, in which the daemon does all that it does by default.
func (b *bench) lab(sessions int) (*lab.Lab, []*lab.Agent) {
	l := lab.New(b)
	l.Set("pressure.source", "auto")
	l.Set("metrics.listen", "127.0.0.1:0")
	l.Set("survey.cpu_quiet", "60s") // the sessions have only just started
	return l, b.start(l, sessions)
}

// start starts idle sessions in shells, two at a time.
func (b *bench) start(l *lab.Lab, sessions int) []*lab.Agent {
	agents := make([]*lab.Agent, sessions)
	var wg sync.WaitGroup
	for first := range 2 {
		wg.Go(func() {
			for i := first; i < sessions; i += 2 {
				agents[i] = l.Claude(lab.Launch{})
			}
		})
	}
	if wg.Wait(); slices.Contains(agents, nil) {
		b.Fatalf("not every session started")
	}
	return agents
}

// waitEligible waits until so many sessions could be parked.
func waitEligible(l *lab.Lab, sessions int) {
	l.Until(fmt.Sprint(sessions, " sessions to be eligible"), func() bool {
		return len(slices.DeleteFunc(l.List("--idle", "0").Sessions, func(s lab.Listed) bool { return len(s.Skip) > 0 })) == sessions
	})
}

// mebibytes reads a size, such as VmRSS, from a process's status.
func (b *bench) mebibytes(p *lab.Process, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID))
	b.check(err)
	_, rest, _ := strings.Cut(string(status), field+":")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	b.check(err)
	return kibibytes / 1024
}

// cpu includes the children that the process has waited for.
func (b *bench) cpu(p *lab.Process) time.Duration {
	process, err := proctree.Lookup(p.PID)
	b.check(err)
	usage, err := process.Usage()
	b.check(err)
	return usage.CPU
}

// seconds times one call.
func seconds(do func()) float64 {
	start := time.Now()
	do()
	return time.Since(start).Seconds()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
