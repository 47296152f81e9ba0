package park

import (
	"context"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/policy"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

const (
	// Slots is how many sessions are parked at once, and as many again for memory.
	// Most of a park is waiting.
	Slots = 8
	// overdue is how long a park may take before its memory is no longer counted on.
	overdue = 10 * time.Second
	// choreTime is how long a job waits for a session's lock, which a chore may have for a moment.
	choreTime = 100 * time.Millisecond
	// unanswered is how long a first look may take before its tmux server is suspected.
	unanswered = 300 * time.Millisecond
)

// Jobs returns a job for each verdict that calls for a park.
func Jobs(v *survey.Survey, verdicts []*model.Verdict, request model.Request) (jobs []*Job) {
	for _, verdict := range policy.Chosen(verdicts) {
		jobs = append(jobs, &Job{
			Verdict: verdict, Survey: v, Request: request, LockWait: choreTime,
			Automatic: verdict.Trigger != shelf.Manual, Urgent: verdict.Short != nil || request.Free > 0,
		})
	}
	return jobs
}

// Pool runs jobs side by side. One goroutine owns it, and none of its methods waits:
// the owner receives from Ended, and passes each outcome to Done.
type Pool struct {
	Ended   chan Outcome
	queue   []queued
	running []*Job
}

type queued struct {
	*Job
	w *world.World
}

// NewPool returns an empty pool.
func NewPool() *Pool { return &Pool{Ended: make(chan Outcome)} }

// Add takes jobs on, each in place of any that waits for the same session. Once ctx
// is done no park begins, and each job ends as skipped.
func (p *Pool) Add(ctx context.Context, w *world.World, jobs []*Job) {
	for _, j := range jobs {
		p.queue = slices.DeleteFunc(p.queue, func(q queued) bool { return q.Process == j.Process })
		p.queue = append(p.queue, queued{j, w})
	}
	p.queue = slices.DeleteFunc(p.queue, func(q queued) bool { return p.start(ctx, q) })
}

func (p *Pool) start(ctx context.Context, q queued) (started bool) {
	busy := 0
	for _, j := range p.running {
		if j.Urgent == q.Urgent {
			busy++
		}
	}
	if busy >= Slots {
		return false
	}
	planning, hurry := context.WithCancel(ctx)
	q.began, q.hurry, p.running = time.Now(), hurry, append(p.running, q.Job)
	go func() {
		q.PlanClosing(planning, q.w)
		hurry()
		p.Ended <- Run(ctx, q.w, q.Job)
	}()
	return true
}

// Done frees the slot of a job that has ended.
func (p *Pool) Done(ctx context.Context, o Outcome) {
	p.running = slices.DeleteFunc(p.running, func(j *Job) bool { return j == o.Job })
	p.Add(ctx, nil, nil)
}

// Busy reports whether an outcome is still to come.
func (p *Pool) Busy() bool { return len(p.running) > 0 }

// Drop forgets the jobs that have not begun.
func (p *Pool) Drop() { p.queue = nil }

// Hurry has the jobs that are waiting for Drover go on without it.
func (p *Pool) Hurry() {
	for _, j := range p.running {
		j.hurry()
	}
}

// Running returns the sessions that are being parked.
func (p *Pool) Running() []*model.Live {
	sessions := make([]*model.Live, len(p.running))
	for i, j := range p.running {
		sessions[i] = j.Live
	}
	return sessions
}

// Has reports whether a session is being parked, or is next in line for memory's sake.
func (p *Pool) Has(s *model.Live) bool {
	return slices.ContainsFunc(p.running, func(j *Job) bool { return j.Process == s.Process }) ||
		slices.ContainsFunc(p.queue, func(q queued) bool { return q.Urgent && q.Process == s.Process })
}

// Leaving returns the sessions whose memory is about to come back.
func (p *Pool) Leaving(now time.Time) (sessions []*model.Live) {
	for _, j := range p.running {
		if now.Sub(j.began) < overdue {
			sessions = append(sessions, j.Live)
		}
	}
	for _, q := range p.queue {
		if q.Urgent {
			sessions = append(sessions, q.Live)
		}
	}
	return sessions
}

// Unanswering returns the tmux servers that keep a job waiting for its first look.
func (p *Pool) Unanswering(now time.Time) (servers []tmuxctl.Server) {
	for _, j := range p.running {
		if asked := j.asking.Load(); asked != nil && now.Sub(*asked) >= unanswered && j.Pane != nil {
			servers = append(servers, j.Pane.Server)
		}
	}
	return servers
}

// RunAll carries out jobs, and calls progress as each ends, one call at a time.
func RunAll(ctx context.Context, w *world.World, jobs []*Job, progress func(Outcome)) {
	pool := NewPool()
	for pool.Add(ctx, w, jobs); pool.Busy(); {
		outcome := <-pool.Ended
		pool.Done(ctx, outcome)
		progress(outcome)
	}
}
