package survey

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// ErrNoMatch means that a name fits no session.
var ErrNoMatch = errors.New("no session matches")

// Candidate is a session, live or on the shelf, that a user may mean.
type Candidate struct {
	ID string
	// Live is nil for a session on the shelf, and Record is then its record.
	Live   *model.Live
	Record shelf.Record

	titles []string
	// pane is zero for a session that has none, and targets are tmux's other names for it.
	pane    tmuxctl.Ref
	targets []string
}

// Candidates returns the sessions that are live, and those that are parked or being parked.
func (v *Survey) Candidates() []Candidate {
	return append(v.LiveCandidates(), shelfCandidates(v.Machine.w, v.Records, func(record shelf.Record) bool {
		return !record.State.Archived() && !slices.ContainsFunc(v.Sessions, func(s *model.Live) bool { return s.ID == record.ID })
	})...)
}

// LiveCandidates returns the sessions that are live.
func (v *Survey) LiveCandidates() []Candidate {
	// A pane that is in several tmux sessions has a target in each.
	targets := map[tmuxctl.Ref][]string{}
	for _, server := range v.Machine.Servers {
		for _, pane := range server.Panes {
			targets[pane.Ref] = append(targets[pane.Ref], targetsOf(pane.Target, pane.Session, pane.Window.Name)...)
		}
	}
	candidates := make([]Candidate, len(v.Sessions))
	for i, s := range v.Sessions {
		if candidates[i] = (Candidate{ID: s.ID, Live: s, titles: []string{s.Name()}}); s.Pane != nil {
			candidates[i].pane, candidates[i].targets = s.Pane.Ref, targets[s.Pane.Ref]
		}
	}
	return candidates
}

func targetsOf(target, session, window string) []string {
	return []string{target, target[:max(strings.LastIndexByte(target, '.'), 0)], session + ":" + window}
}

func shelfCandidates(w *world.World, records []shelf.Record, wanted func(shelf.Record) bool) (candidates []Candidate) {
	for _, record := range records {
		if !wanted(record) {
			continue
		}
		// The picker shows the card's title, so that is a name too.
		c := Candidate{ID: record.ID, Record: record, titles: []string{model.Name(record)}}
		if stored, _ := w.Card(record.ID); stored.Heading() != "" && stored.Heading() != c.titles[0] {
			c.titles = append(c.titles, stored.Heading())
		}
		if pane := record.Pane; pane != nil && (record.State == shelf.Parked || record.State == shelf.Parking) {
			c.pane, c.targets = pane.Ref, targetsOf(pane.Target, pane.Session, cmp.Or(pane.Named, pane.Window))
		}
		candidates = append(candidates, c)
	}
	return candidates
}

func matching(candidates []Candidate, fits func(Candidate) bool) []Candidate {
	return slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool { return !fits(c) })
}

// exactly returns the candidates that name is the id, pid, pane id or tmux target
// of. Every tmux server has a %1, so inside one a pane id is that server's. A
// target is too, where that server has it. The rest must all be on one server.
func exactly(w *world.World, name string, candidates []Candidate) ([]Candidate, error) {
	if found := matching(candidates, func(c Candidate) bool {
		return c.ID == name || c.Live != nil && name == strconv.Itoa(c.Live.Process.PID)
	}); len(found) > 0 {
		return found, nil
	}
	found := matching(candidates, func(c Candidate) bool { return c.pane.ID == name || slices.Contains(c.targets, name) })
	socket, pid := tmuxctl.CurrentServer(w.Getenv)
	own := matching(found, func(c Candidate) bool { return c.pane.Server.PID == pid })
	if len(own) > 0 || socket != "" && w.MayTouch(socket) && strings.HasPrefix(name, "%") {
		return own, nil
	}
	if slices.ContainsFunc(found, func(c Candidate) bool { return c.pane.Server != found[0].pane.Server }) {
		return nil, fmt.Errorf("%q is a pane of several tmux servers; run this in the one that you mean, or give an id:%s", name, list(found))
	}
	return found, nil
}

func list(candidates []Candidate) string {
	var lines strings.Builder
	for _, c := range candidates {
		fmt.Fprintf(&lines, "\n  %s  %s", c.ID, strings.Join(c.titles, " · "))
	}
	return lines.String()
}

// shortestPrefix is the length of the ids in tables, which no pid reaches.
const shortestPrefix = 8

// Named returns the live sessions that names pick out, or all if there are no names,
// and the names that fit none. A title counts last, and only if no other session has
// it. The error says why a name that fits several was not taken.
func (v *Survey) Named(names []string) (sessions []*model.Live, unmatched []string, err error) {
	if len(names) == 0 {
		return v.Sessions, nil, nil
	}
	candidates, picked := v.LiveCandidates(), map[*model.Live]bool{}
	for _, name := range names {
		found, ambiguity := exactly(v.Machine.w, name, candidates)
		if err = errors.Join(err, ambiguity); len(found) == 0 && ambiguity == nil && name != "" {
			found = matching(candidates, func(c Candidate) bool {
				return len(name) >= shortestPrefix && strings.HasPrefix(c.ID, name) || c.titles[0] == name
			})
			if len(found) > 1 {
				found = nil
			}
		}
		if len(found) == 0 || name == "" {
			unmatched = append(unmatched, name)
			continue
		}
		for _, c := range found {
			picked[c.Live] = true
		}
	}
	return v.Where(func(s *model.Live) bool { return picked[s] }), unmatched, err
}

// Pick returns the one candidate that query names: exactly, else by its whole
// title, else by a prefix of its id or a part of its title.
func Pick(w *world.World, query string, candidates []Candidate) (Candidate, error) {
	lower := strings.ToLower(strings.TrimSpace(query))
	if lower == "" {
		return Candidate{}, errors.New("the session's name is empty")
	}
	titled := func(c Candidate, fits func(title, query string) bool) bool {
		return slices.ContainsFunc(c.titles, func(title string) bool { return fits(strings.ToLower(title), lower) })
	}
	found, err := exactly(w, query, candidates)
	if err != nil {
		return Candidate{}, err
	}
	if len(found) == 0 {
		found = matching(candidates, func(c Candidate) bool { return titled(c, strings.EqualFold) })
	}
	if len(found) == 0 {
		found = matching(candidates, func(c Candidate) bool { return strings.HasPrefix(c.ID, query) || titled(c, strings.Contains) })
	}
	switch len(found) {
	case 0:
		return Candidate{}, fmt.Errorf("%w %q", ErrNoMatch, query)
	case 1:
		return found[0], nil
	}
	return Candidate{}, fmt.Errorf("%q matches %d sessions:%s", query, len(found), list(found))
}

// FindRecord returns the parked session that query names or, failing that, an archived one.
func FindRecord(w *world.World, query string) (shelf.Record, error) {
	if record, err := w.Store.Load(query); err == nil {
		return record, nil
	}
	records, damaged := w.Store.Records()
	for _, damage := range shelf.Damages(damaged) {
		if damage.ID == query || len(query) >= shortestPrefix && strings.HasPrefix(damage.ID, query) {
			return shelf.Record{}, fmt.Errorf("%w\n%s", damage, WayAround(damage))
		}
	}
	found, err := Pick(w, query, shelfCandidates(w, records, func(record shelf.Record) bool { return !record.State.Archived() }))
	if errors.Is(err, ErrNoMatch) {
		found, err = Pick(w, query, shelfCandidates(w, records, func(record shelf.Record) bool { return record.State.Archived() }))
	}
	if errors.Is(err, ErrNoMatch) {
		err = errors.Join(fmt.Errorf(`%w on the shelf; "reaper parked" lists them`, err), damaged)
	}
	return found.Record, err
}

// WayAround says how to get a session back without its record.
func WayAround(damage *shelf.DamageError) string {
	advice := "resume " + damage.ID + " with the agent's own command, in its project's folder"
	switch {
	case damage.Saved == "":
		return advice
	case damage.Transcript == "":
		advice += "; if the agent has swept it, copy " + damage.Saved + " back under that id"
	default:
		advice += "; reaper puts its transcript back if it is swept"
	}
	return advice + ". Keep the record's folder until then: it may hold the only copy"
}
