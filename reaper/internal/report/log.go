package report

import (
	"context"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// Log returns what reaper has done, oldest first, and a function that gives what it has
// done since. A query keeps to one session, and adds why that was left running.
func Log(ctx context.Context, w *world.World, query string) (past []shelf.Event, next func() []shelf.Event, err error) {
	past, more := w.Store.History()
	titles := titler{w, map[string]string{}}
	wanted := func(e shelf.Event) bool { return e.Kind != shelf.EventLeft }
	if query != "" {
		v, err := survey.Quick(ctx, w)
		if err != nil {
			return nil, nil, err
		}
		found, err := v.Remembered(query, past)
		if err != nil {
			return nil, nil, err
		}
		wanted = found.IsSubjectOf
	}
	choose := func(events []shelf.Event) []shelf.Event {
		return titles.fill(slices.DeleteFunc(events, func(e shelf.Event) bool { return !wanted(e) }))
	}
	return choose(past), func() []shelf.Event { return choose(more()) }, nil
}

// titler names the sessions in the lines of the first release, which logged only ids.
type titler struct {
	w     *world.World
	known map[string]string
}

func (t titler) fill(events []shelf.Event) []shelf.Event {
	for i, e := range events {
		if e.Title != "" || e.ID == "" {
			continue
		}
		if _, asked := t.known[e.ID]; !asked {
			t.known[e.ID] = ""
			if record, err := t.w.Store.Load(e.ID); err == nil {
				t.known[e.ID] = model.Name(record)
			}
		}
		events[i].Title = t.known[e.ID]
	}
	return events
}

// Savings is what reaper did over some time.
type Savings struct {
	Parked int   `json:"parked"`
	Freed  int64 `json:"freed_bytes"`
	// Paused counts the commands that the brake held, however often it held each.
	Paused int `json:"builds_paused"`
}

const week = 7 * 24 * time.Hour

// sameBuild is how soon after its last pause a command is taken to be the same run of it.
const sameBuild = time.Minute

func savings(events []shelf.Event, since time.Time) (s Savings) {
	lastPause := map[[2]string]time.Time{}
	for _, e := range events {
		switch job := [2]string{e.Target, e.Title}; {
		case e.At.Before(since):
		case e.Parked():
			s.Parked, s.Freed = s.Parked+1, s.Freed+max(e.Freed, 0)
		case e.Kind == shelf.EventBrake:
			if e.At.Sub(lastPause[job]).Seconds()-e.Seconds > sameBuild.Seconds() {
				s.Paused++
			}
			lastPause[job] = e.At
		}
	}
	return s
}
