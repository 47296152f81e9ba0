package brake

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pressure"
)

const (
	// firstToDie is the oom_score_adj that puts a process ahead of any session.
	firstToDie = 1000
	// exitWait is how long the memory of a process that was ended is counted on.
	exitWait = time.Second
)

// mark has the kernel, and earlyoom, kill the growers before anything else.
func (b *Brake) mark(jobs []job) {
	first := len(b.marked) == 0
	var marked []Job
	for _, j := range jobs {
		for _, p := range j.growers {
			if _, done := b.marked[p.ID]; done {
				continue
			}
			// It fails for another user's process, and on macOS.
			if former, err := b.machine.SetOOMScore(p.ID, firstToDie); err == nil {
				b.marked[p.ID] = former
				marked = append(marked, j.describe(""))
			}
		}
	}
	if first && len(marked) > 0 {
		b.report(Event{Kind: Marked, Jobs: slices.CompactFunc(marked, Job.same)})
	}
}

func (b *Brake) unmark() {
	for id, former := range b.marked {
		_, _ = b.machine.SetOOMScore(id, former) // most have ended by now
	}
	clear(b.marked)
}

// end kills the growing processes of the largest job. The rest of it, such as make
// or an editor that ran the build, lives to report the failure.
func (b *Brake) end(scope pressure.Scope, jobs []job) (ending bool) {
	if len(b.dying) > 0 {
		return true
	}
	// One rise may be old news, and a job that has stopped growing is no runaway.
	// A pane that tmux has yet to list may have opted out.
	jobs = slices.DeleteFunc(jobs, func(j job) bool {
		return !j.pane.listed() || !slices.ContainsFunc(j.growers, func(p grower) bool { return p.rises > 1 && time.Since(p.grewAt) < lead })
	})
	var held int64
	for _, j := range jobs {
		held += j.memory()
	}
	// What fills the memory is then outside the panes, and this would not save it.
	if g := b.controller.gauges[scope.Name]; len(jobs) == 0 || held < g.RefuseBelow-g.wall() {
		return false
	}
	largest := slices.MaxFunc(fastest(jobs, job.gain), func(a, b job) int { return cmp.Compare(a.memory(), b.memory()) })
	b.endedAt = time.Now()
	for _, p := range fastest(largest.growers, func(p grower) int64 { return p.gain }) {
		if err := b.machine.Kill(p.ID); err == nil {
			b.dying = append(b.dying, p.ID)
		} else if !errors.Is(err, proctree.ErrGone) {
			b.fail(err)
		}
	}
	if len(b.dying) > 0 {
		b.report(Event{Kind: Ended, Scope: scope, Rate: b.controller.rate(scope), Jobs: []Job{largest.describe("")}})
	}
	return len(b.dying) > 0
}

// fastest leaves out whatever gained little beside the one that gained most.
func fastest[T any](all []T, gain func(T) int64) []T {
	most := gain(slices.MaxFunc(all, func(a, b T) int { return cmp.Compare(gain(a), gain(b)) }))
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return gain(one) < most/4 })
}

// forgetDead must come before a reading: one that still counts their memory would end another job.
func (b *Brake) forgetDead() {
	b.dying = slices.DeleteFunc(b.dying, func(id proctree.ID) bool {
		p, err := b.machine.Lookup(id.PID)
		return err != nil || p.ID != id || time.Since(b.endedAt) >= exitWait
	})
}
