package reaper

import (
	"context"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pressure"
)

const (
	// parallelParks is how many sessions are parked at once. Most of a park is waiting.
	parallelParks = 8
	// overdue is how long a park may take before its memory is no longer counted on.
	overdue = 10 * time.Second
)

// crew parks sessions of one survey, several at a time, and can be given more
// while it works. Its user holds the lock, and calls next for as long as it is busy.
type crew struct {
	*Reaper
	survey   *survey
	queue    []*verdict
	begun    map[*session]time.Time
	ended    chan ending
	outcomes map[*session]Session
}

type ending struct {
	session *session
	outcome Session
}

func (r *Reaper) newCrew(v *survey) *crew {
	return &crew{Reaper: r, survey: v, begun: map[*session]time.Time{}, ended: make(chan ending), outcomes: map[*session]Session{}}
}

// take adds the sessions that were chosen. They go ahead of any that are still
// waiting, since only a shortage adds to a pass. Once ctx is done, no park begins.
func (c *crew) take(ctx context.Context, verdicts []*verdict) {
	chosen := slices.DeleteFunc(slices.Clone(verdicts), func(v *verdict) bool { return !v.chosen })
	for c.queue = append(chosen, c.queue...); len(c.queue) > 0 && len(c.begun) < parallelParks; c.queue = c.queue[1:] {
		j := job{verdict: c.queue[0]}
		if j.short != nil {
			j.stillNeeded = func() bool { return c.stillShort(j.group()) }
		}
		c.begun[j.session] = time.Now()
		go func() {
			outcome := j.describe(c.survey.at)
			c.attempt(ctx, j, &outcome)
			c.ended <- ending{j.session, outcome}
		}()
	}
}

// stillShort reads pressure again, for the scopes that hold group.
func (c *crew) stillShort(group pressure.Group) bool {
	scopes, _ := c.meter.Read([]pressure.Group{group}, c.budgetUsed(c.survey)) // a scope that cannot be read asks for nothing
	return slices.ContainsFunc(scopes, func(s pressure.Scope) bool { return !recovered(s) })
}

func (c *crew) busy() bool { return len(c.begun) > 0 }

// next returns the outcome of the next attempt to end, unless timeout comes first.
func (c *crew) next(ctx context.Context, timeout <-chan time.Time) (outcome Session, ended bool) {
	select {
	case <-timeout:
		return Session{}, false
	case e := <-c.ended:
		delete(c.begun, e.session)
		c.outcomes[e.session] = e.outcome
		c.take(ctx, nil)
		return e.outcome, true
	}
}

// remaining sorts the sessions that still hold memory into those that are about
// to give it back, and those that the crew has not been given.
func (c *crew) remaining(now time.Time) (leaving, others []*session) {
	for _, s := range c.survey.sessions {
		since, begun := c.begun[s]
		_, ended := c.outcomes[s]
		switch {
		case ended:
		case begun:
			if now.Sub(since) < overdue && slices.ContainsFunc(s.tree, func(p proctree.Detail) bool { return p.Alive() }) {
				leaving = append(leaving, s)
			}
		case slices.ContainsFunc(c.queue, func(v *verdict) bool { return v.session == s }):
			leaving = append(leaving, s)
		default:
			others = append(others, s)
		}
	}
	return leaving, others
}
