package reaper

import (
	"errors"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
)

// handOver returns what the daemon remembers until its next survey: each session
// with its way back, and those of earlier that are alive but were out of sight.
func (v *survey) handOver(earlier []shelf.Sighting) []shelf.Sighting {
	sightings := v.sightings()
	seen := make(map[proctree.ID]bool, len(sightings))
	for i, s := range v.sessions {
		seen[s.Process] = true
		resumable := s.ID != "" && len(s.Launch.Resume) > 0 && !s.Skips.Has(agent.NoConversation) && !s.Skips.Has(agent.UnknownFlag)
		if s.pane != nil && resumable {
			sightings[i].WayBack = new(s.wayBack())
		} else if !s.Skips.Has(agent.Unreadable) {
			sightings[i].WayBack = nil
		}
	}
	for _, sighting := range earlier {
		if !seen[sighting.Process] && sighting.Process.Alive() {
			sightings = append(sightings, sighting)
		}
	}
	return sightings
}

// shelveLost puts on the shelf the sessions that have ended since they were
// sighted, and that neither their user nor reaper ended.
func (r *Reaper) shelveLost(sightings []shelf.Sighting) {
	for _, sighting := range sightings {
		if sighting.WayBack == nil || sighting.Process.Alive() {
			continue
		}
		record := *sighting.WayBack
		kind, err := r.agentNamed(record.Agent)
		if err != nil || !wasLost(kind, record) || r.accountedFor(kind, record) {
			continue
		}
		record.State, record.Trigger, record.ParkedAt = shelf.PaneGone, shelf.Lost, time.Now()
		if history, err := kind.History(record.Conversation, record.End); err == nil {
			record.End = history.End
		}
		if err := errors.Join(r.shelf.Protect(record.Conversation), r.shelf.Save(record)); err != nil {
			r.report(record, err)
			continue
		}
		r.log.Warnf(`%s was lost while it ran; "reaper restore" gives it a window again`, nameOf(record.Title, record.Launch.Dir))
	}
}

func wasLost(kind agent.Agent, record shelf.Record) bool {
	ending := agent.EndingUnknown
	if witness, tells := kind.(agent.Witness); tells {
		ending = witness.Ending(record.Conversation, record.Process)
	}
	return ending == agent.EndedAbruptly || ending == agent.EndingUnknown && record.Pane != nil && !serverRuns(record.Pane.Server)
}

// accountedFor reports whether the session is on the shelf already, or running again.
func (r *Reaper) accountedFor(kind agent.Agent, record shelf.Record) bool {
	stored, err := r.shelf.Load(record.ID)
	if err == nil && (stored.Process == record.Process || stored.ParkedAt.After(record.LastActive)) {
		return true
	}
	holder, _ := otherHolder(kind, record.Conversation, nil) // resuming asks again
	return holder.PID != 0
}
