package survey

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// Candidate is a session, live or on the shelf, that a user may mean.
type Candidate struct {
	ID string
	// Live is nil for a session on the shelf, and Record is then its record. One that
	// only the log remembers has neither.
	Live   *model.Live
	Record shelf.Record

	titles []string
	pid    int
	// pane is zero for a session that has none, and targets are tmux's other names for it.
	pane    tmuxctl.Ref
	targets []string
}

// Names returns what the session may be called: its id first, and its title last.
func (c Candidate) Names() []string {
	names := slices.Concat([]string{c.ID}, c.targets[:min(len(c.targets), 1)], []string{c.pane.ID, strconv.Itoa(c.pid), c.titles[0]})
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || name == "0" })
}

// IsSubjectOf reports whether an event is about the session. One that has no conversation
// yet is known by its process.
func (c Candidate) IsSubjectOf(e shelf.Event) bool {
	return e.ID != "" && e.ID == c.ID || e.Kind == shelf.EventLeft && e.ID == "" && e.PID == c.pid
}

// Candidates returns the sessions that are live, and those that are parked or being parked.
func (v *Survey) Candidates() []Candidate {
	return append(v.LiveCandidates(), v.Machine.shelved(v.Records, func(record shelf.Record) bool {
		return unarchived(record) && !slices.ContainsFunc(v.Sessions, func(s *model.Live) bool { return s.ID == record.ID })
	})...)
}

func archived(record shelf.Record) bool   { return record.State.Archived() }
func unarchived(record shelf.Record) bool { return !record.State.Archived() }

// LiveCandidates returns the sessions that are live.
func (v *Survey) LiveCandidates() []Candidate {
	targets := v.Machine.targets()
	candidates := make([]Candidate, len(v.Sessions))
	for i, s := range v.Sessions {
		if candidates[i] = (Candidate{ID: s.ID, Live: s, titles: []string{s.Name()}, pid: s.Process.PID}); s.Pane != nil {
			candidates[i].pane, candidates[i].targets = s.Pane.Ref, targets[s.Pane.Ref]
		}
	}
	return candidates
}

// targets returns tmux's names for each pane. One that is in several tmux sessions has a target in each.
func (m *Machine) targets() map[tmuxctl.Ref][]string {
	targets := map[tmuxctl.Ref][]string{}
	for _, server := range m.Servers {
		for _, pane := range server.Panes {
			targets[pane.Ref] = append(targets[pane.Ref], targetsOf(pane.Target, pane.Session, pane.Window.Name)...)
		}
	}
	return targets
}

func targetsOf(target, session, window string) []string {
	return []string{target, target[:max(strings.LastIndexByte(target, '.'), 0)], session + ":" + window}
}

// shelved returns the wanted records. Windows are moved and renumbered, so a pane goes
// by the name that it has now, unless its server did not say.
func (m *Machine) shelved(records []shelf.Record, wanted func(shelf.Record) bool) (candidates []Candidate) {
	targets := m.targets()
	for _, record := range records {
		if !wanted(record) {
			continue
		}
		c := Candidate{ID: record.ID, Record: record, titles: []string{model.Name(record)}, pid: record.Process.PID}
		if pane := record.Pane; pane != nil && (record.State == shelf.Parked || record.State == shelf.Parking) {
			c.pane, c.targets = pane.Ref, targets[pane.Ref]
			if len(m.Servers[pane.Server.Socket].Panes) == 0 {
				c.targets = targetsOf(pane.Target, pane.Session, cmp.Or(pane.Named, pane.Window))
			}
		}
		candidates = append(candidates, c)
	}
	return candidates
}

// logged returns the sessions that events tell of, each by its last title.
func logged(events []shelf.Event) (candidates []Candidate) {
	seen := map[string]bool{"": true}
	for _, e := range slices.Backward(events) {
		if !seen[e.ID] && e.Kind != shelf.EventOrphan {
			seen[e.ID], candidates = true, append(candidates, Candidate{ID: e.ID, titles: []string{e.Title}, pid: e.PID})
		}
	}
	return candidates
}

// withHeadings adds the titles of the cards, which the picker shows.
func withHeadings(w *world.World, candidates []Candidate) []Candidate {
	candidates = slices.Clone(candidates)
	for i, c := range candidates {
		if c.Record.ID == "" {
			continue
		}
		if stored, _ := w.Card(c.ID); stored.Heading() != "" && stored.Heading() != c.titles[0] {
			candidates[i].titles = []string{c.titles[0], stored.Heading()}
		}
	}
	return candidates
}
