package reaper

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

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
		switch {
		case s.pane != nil && s.resumable():
			sightings[i].WayBack = new(s.wayBack())
		case s.pane != nil && !s.Skips.Has(agent.Unreadable):
			sightings[i].WayBack = nil
		}
		// Any other may be going down with its tmux server, and keeps the way back that it had.
	}
	for _, sighting := range earlier {
		if !seen[sighting.Process] && sighting.Process.Alive() {
			sightings = append(sightings, sighting)
		}
	}
	return sightings
}

func (s *session) resumable() bool {
	return s.ID != "" && len(s.Launch.Resume) > 0 && !s.Skips.Has(agent.NoConversation) && !s.Skips.Has(agent.UnknownFlag)
}

// shelveLost puts on the shelf the sessions that have ended since they were
// sighted, and that neither their user nor reaper ended.
func (r *Reaper) shelveLost(sightings []shelf.Sighting) {
	for _, sighting := range slices.Concat(sightings, r.wokenUnseen()) {
		r.shelveIfLost(sighting)
	}
}

// wokenUnseen returns the sessions that were resumed after the daemon's last survey,
// and so are neither parked nor remembered. Their processes are not known.
func (r *Reaper) wokenUnseen() (sightings []shelf.Sighting) {
	snapshot := r.shelf.Snapshot()
	records, _ := r.shelf.Records() // the survey reports damage
	for _, record := range records {
		after := record.ArchivedAt.Sub(snapshot.At)
		if record.State != shelf.Resumed || record.Pane == nil || after < 0 || after > 2*snapshot.Every {
			continue
		}
		sightings = append(sightings, shelf.Sighting{WayBack: &shelf.Record{
			Conversation: record.Conversation, Agent: record.Agent, AgentVersion: record.AgentVersion, Title: record.Title,
			Launch: record.Launch, LastActive: record.ArchivedAt, Pane: record.Pane,
		}})
	}
	return sightings
}

func (r *Reaper) shelveIfLost(sighting shelf.Sighting) {
	if sighting.WayBack == nil || sighting.Process.PID != 0 && sighting.Process.Alive() {
		return
	}
	record := *sighting.WayBack
	kind, err := r.agentNamed(record.Agent)
	if err != nil || r.accountedFor(kind, record) || !wasLost(kind, record) {
		return
	}
	record.State, record.Trigger, record.ParkedAt = shelf.PaneGone, shelf.Lost, time.Now()
	history, err := kind.History(record.Conversation, 0)
	if err == nil {
		record.End = history.End
	}
	screen := []byte(lastExchange(history))
	if err := errors.Join(
		r.shelf.Protect(record.Conversation),
		r.shelf.Write(record.ID, shelf.Screen, screen),
		r.shelf.Write(record.ID, shelf.LastScreen, screen),
		r.shelf.Save(record),
	); err != nil {
		r.report(record, err)
		return
	}
	r.log.Warnf(`%s was lost while it ran; "reaper restore" gives it a window again`, nameOf(record.Title, record.Launch.Dir))
}

// lastExchange stands in for the screen of a session that was lost with it.
func lastExchange(history agent.History) string {
	const width = 78
	var text strings.Builder
	for _, turn := range history.Turns[max(len(history.Turns)-2, 0):] {
		sign := "● "
		if turn.FromUser {
			sign = "❯ "
		}
		text.WriteString(ansi.Wrap(sign+turn.Text, width, "") + "\n\n")
	}
	return text.String()
}

func wasLost(kind agent.Agent, record shelf.Record) bool {
	ending := agent.EndingUnknown
	if witness, tells := kind.(agent.Witness); tells {
		ending = witness.Ending(record.Conversation, record.Process, record.LastActive)
	}
	return ending == agent.EndedAbruptly || ending == agent.EndingUnknown && record.Pane != nil && !serverRuns(record.Pane.Server)
}

// accountedFor reports whether the session is on the shelf already, or running again.
func (r *Reaper) accountedFor(kind agent.Agent, record shelf.Record) bool {
	stored, err := r.shelf.Load(record.ID)
	sameProcess := record.Process.PID != 0 && stored.Process == record.Process
	if err == nil && (sameProcess || stored.ParkedAt.After(record.LastActive)) {
		return true
	}
	holder, _ := otherHolder(kind, record.Conversation, nil) // resuming asks again
	return holder.PID != 0
}
