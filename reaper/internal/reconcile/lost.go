package reconcile

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// HandOver returns what the daemon remembers until its next survey: each session with
// its way back, and those of earlier that are alive but were out of sight. It also
// returns those of earlier that have ended, and may have been lost.
func HandOver(v *survey.Survey, earlier []shelf.Sighting) (sightings, ended []shelf.Sighting) {
	sightings = v.Sightings()
	seen := make(map[proctree.ID]bool, len(sightings))
	for i, s := range v.Sessions {
		seen[s.Process] = true
		switch {
		case s.Pane != nil && resumable(s):
			sightings[i].WayBack = new(s.Record())
		case s.Pane != nil && !s.Skips.Has(agent.Unreadable):
			sightings[i].WayBack = nil
		}
		// Any other may be going down with its tmux server, and keeps the way back that it had.
	}
	for _, sighting := range earlier {
		switch process, alive := v.Machine.Table.Get(sighting.Process.PID); {
		case seen[sighting.Process]:
		case alive && process.ID == sighting.Process:
			sightings = append(sightings, sighting)
		case sighting.WayBack != nil:
			ended = append(ended, sighting)
		}
	}
	return sightings, ended
}

func resumable(s *model.Live) bool {
	return s.ID != "" && len(s.Launch.Resume) > 0 && !s.Skips.Has(agent.NoConversation) && !s.Skips.Has(agent.UnknownFlag)
}

// WokenUnseen returns the sessions that were resumed after a daemon's last survey,
// and so are neither parked nor remembered. Their processes are not known.
func WokenUnseen(records []shelf.Record, last shelf.Snapshot) (sightings []shelf.Sighting) {
	for _, record := range records {
		after := record.ArchivedAt.Sub(last.At)
		if record.State != shelf.Resumed || record.Pane == nil || after < 0 || after > 2*last.Every {
			continue
		}
		sightings = append(sightings, shelf.Sighting{WayBack: &shelf.Record{
			Conversation: record.Conversation, Agent: record.Agent, AgentVersion: record.AgentVersion, Title: record.Title,
			Launch: record.Launch, LastActive: record.ArchivedAt, Pane: record.Pane,
		}})
	}
	return sightings
}

// IsLost reports whether a session has ended since it was sighted, neither by its
// user nor by reaper, and is not on the shelf yet.
func IsLost(w *world.World, sighting shelf.Sighting) bool {
	if sighting.WayBack == nil || sighting.Process.PID != 0 && w.Processes.Alive(sighting.Process) {
		return false
	}
	record := *sighting.WayBack
	kind, err := w.Agent(record.Agent)
	if err != nil || accountedFor(w, kind, record) {
		return false
	}
	ending := world.Ending(kind, record, record.LastActive)
	return ending == agent.EndedAbruptly || ending == agent.EndingUnknown && record.Pane != nil && !w.ServerRuns(record.Pane.Server)
}

// accountedFor reports whether the session is on the shelf already, or running again.
func accountedFor(w *world.World, kind agent.Agent, record shelf.Record) bool {
	stored, err := w.Store.Load(record.ID)
	sameProcess := record.Process.PID != 0 && stored.Process == record.Process
	if err == nil && (sameProcess || stored.ParkedAt.After(record.LastActive)) {
		return true
	}
	holder, _ := world.Holder(kind, record.Conversation, nil) // resuming asks again
	return holder.PID != 0
}

// ShelveIfLost puts a session on the shelf if it is lost. After an error its
// sighting is the only way back, and must be kept.
func ShelveIfLost(ctx context.Context, w *world.World, sighting shelf.Sighting) error {
	if !IsLost(w, sighting) {
		return nil
	}
	record := model.Clone(*sighting.WayBack)
	unlock, err := w.Lock(ctx, record.ID, world.EchoTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	kind, err := w.Agent(record.Agent)
	if err != nil || accountedFor(w, kind, record) {
		return err
	}

	stored, _ := w.Store.Load(record.ID) // a damaged record is replaced
	record.Revision, record.State, record.Trigger, record.ParkedAt = stored.Revision, shelf.PaneGone, shelf.Lost, time.Now()
	history, err := kind.History(record.Conversation, 0)
	if errors.Is(err, fs.ErrNotExist) && record.Transcript != "" {
		return nil // there is nothing to go back to
	}
	record.End = cmp.Or(history.End, record.End)
	screen := []byte(lastExchange(history))
	// The record is the way back, and can do without the rest.
	if err := errors.Join(
		w.Store.Protect(record.Conversation),
		w.Store.Write(record.ID, shelf.Screen, screen),
		w.Store.Write(record.ID, shelf.LastScreen, screen),
	); err != nil {
		record.Warning = "not all of it could be saved: " + err.Error()
	}
	if err := w.Save(&record); err != nil {
		return err
	}
	w.Note(model.Event(shelf.EventLost, record))
	w.Log.Warnf(`%s was lost while it ran; "reaper restore" gives it a window again`, model.Name(record))
	return nil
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
