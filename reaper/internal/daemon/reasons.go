package daemon

import (
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/policy"
)

// reasons holds what was last logged of why each session is left running.
type reasons map[proctree.ID]shelf.Event

// noteReasons logs each change in why a session of the last survey is left running.
func (d *daemon) noteReasons() {
	v, w := d.pass.last, d.w
	staying := v.Where(func(s *model.Live) bool { return !d.parks.pool.Has(s) })
	verdicts := policy.Decide(staying, d.scopes, policy.Rules{
		Settings: w.Settings, Now: v.At, Automatic: true, Scheduled: true, Leaving: d.parks.pool.Leaving(time.Now()),
	})
	var changes []shelf.Event
	if d.reasons, changes = d.reasons.update(verdicts, d.scopes, d.paused, v.At); len(changes) == 0 {
		return
	}
	d.work(func() event {
		for _, change := range changes {
			w.Note(change)
		}
		return nil
	})
}

func (last reasons) update(verdicts []*model.Verdict, scopes []pressure.Scope, paused bool, now time.Time) (next reasons, changes []shelf.Event) {
	next = reasons{}
	for _, v := range verdicts {
		skips, e := telling(v.Reasons), v.Event(shelf.EventLeft, now)
		if v.Chosen && paused {
			e.Detail = "it is due, but automatic parking is off"
		}
		if len(skips) > 0 {
			e.Skip = &skips
		}
		short := slices.DeleteFunc(slices.Clone(scopes), func(s pressure.Scope) bool { return s.Level == pressure.OK || !s.Holds(v.Group()) })
		if len(short) > 0 {
			e.Memory = model.Reading(model.Tightest(short))
		}
		if next[v.Process] = last[v.Process]; (e.Skip != nil || e.Detail != "") && isNews(last[v.Process], e) {
			next[v.Process], changes = e, append(changes, e)
		}
	}
	return next, changes
}

// telling leaves out the reasons that come and go with any other.
func telling(skips agent.Skips) agent.Skips {
	if firm := skips.Without(agent.Active, agent.CPU, agent.FirstSight); len(firm) > 0 {
		return firm
	}
	return skips.Without(agent.FirstSight)
}

// isNews goes by codes, since details hold figures that never rest. That memory has
// run short is news, for that is when people ask why a session stayed.
func isNews(last, e shelf.Event) bool {
	return !slices.Equal(last.Codes(), e.Codes()) || last.ID != e.ID || last.Detail != e.Detail ||
		e.Memory.Level != "" && (last.Memory.Level == "" || e.IdleSeconds-last.IdleSeconds >= int64(shortageRecall/time.Second))
}

// shortageRecall is how long a line written in one shortage stands for those that follow.
const shortageRecall = time.Hour
