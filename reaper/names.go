package reaper

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reaper/reaper/pkg/shelf"
)

// named returns the sessions that names pick out, or all if there are no names,
// and the names that fit none. A title counts last, and only if no other session has it.
func (v *survey) named(names []string) (sessions []*session, unmatched []string) {
	if len(names) == 0 {
		return v.sessions, nil
	}
	for _, name := range names {
		found := v.where(func(s *session) bool { return v.answersTo(s, name) })
		if titled := v.where(func(s *session) bool { return s.name() == name }); len(found) == 0 && len(titled) == 1 {
			found = titled
		}
		if sessions = append(sessions, found...); len(found) == 0 {
			unmatched = append(unmatched, name)
		}
	}
	return v.where(func(s *session) bool { return slices.Contains(sessions, s) }), unmatched
}

func (v *survey) where(wanted func(*session) bool) []*session {
	return slices.DeleteFunc(slices.Clone(v.sessions), func(s *session) bool { return !wanted(s) })
}

// shortestPrefix is the length of the ids in tables, which no pid reaches.
const shortestPrefix = 8

func (v *survey) answersTo(s *session, name string) bool {
	if name == s.ID || name == strconv.Itoa(s.Process.PID) || len(name) >= shortestPrefix && strings.HasPrefix(s.ID, name) {
		return true
	}
	if s.pane == nil {
		return false
	}
	// A pane that is in several tmux sessions has a target in each.
	for _, pane := range v.machine.servers[s.pane.Server.Socket].panes {
		window := pane.Target[:strings.LastIndexByte(pane.Target, '.')]
		if pane.ID == s.pane.ID && slices.Contains([]string{pane.ID, pane.Target, window, pane.Session + ":" + pane.Window.Name}, name) {
			return true
		}
	}
	return false
}

var errNoMatch = errors.New("no session matches")

// candidate is a session, live or on the shelf, that a user may mean.
type candidate struct {
	id, pane string
	titles   []string
	live     *session
	record   shelf.Record
}

func (c candidate) hasTitle(fits func(title, query string) bool, query string) bool {
	return slices.ContainsFunc(c.titles, func(title string) bool { return fits(strings.ToLower(title), query) })
}

// candidates returns the sessions that are live, and those that are parked.
func (r *Reaper) candidates(v *survey) []candidate {
	return append(v.liveCandidates(), r.shelfCandidates(v.records, func(record shelf.Record) bool {
		return record.State.Waiting() && !slices.ContainsFunc(v.sessions, func(s *session) bool { return s.ID == record.ID })
	})...)
}

func (v *survey) liveCandidates() (candidates []candidate) {
	for _, s := range v.sessions {
		c := candidate{id: s.ID, titles: []string{s.name()}, live: s}
		if s.pane != nil {
			c.pane = s.pane.ID
		}
		candidates = append(candidates, c)
	}
	return candidates
}

func (r *Reaper) shelfCandidates(records []shelf.Record, wanted func(shelf.Record) bool) (candidates []candidate) {
	for _, record := range records {
		if !wanted(record) {
			continue
		}
		// The picker shows the card's title, so that is a name too.
		c := candidate{id: record.ID, titles: []string{nameOf(record.Title, record.Launch.Dir)}, record: record}
		if stored, _ := r.storedCard(record.ID); stored.Heading() != "" && stored.Heading() != c.titles[0] {
			c.titles = append(c.titles, stored.Heading())
		}
		if record.Pane != nil && record.State == shelf.Parked {
			c.pane = record.Pane.ID
		}
		candidates = append(candidates, c)
	}
	return candidates
}

// pick returns the one candidate that query names: by id or pane id, else by its
// whole title, else by a prefix of its id or a part of its title.
func pick(query string, candidates []candidate) (candidate, error) {
	lower := strings.ToLower(strings.TrimSpace(query))
	if lower == "" {
		return candidate{}, errors.New("the session's name is empty")
	}
	for _, fits := range []func(candidate) bool{
		func(c candidate) bool { return c.id == query || c.pane == query },
		func(c candidate) bool { return c.hasTitle(strings.EqualFold, lower) },
		func(c candidate) bool { return strings.HasPrefix(c.id, query) || c.hasTitle(strings.Contains, lower) },
	} {
		matches := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return !fits(c) })
		if len(matches) == 1 {
			return matches[0], nil
		}
		if len(matches) > 1 {
			var list strings.Builder
			for _, c := range matches {
				fmt.Fprintf(&list, "\n  %s  %s", c.id, strings.Join(c.titles, " · "))
			}
			return candidate{}, fmt.Errorf("%q matches %d sessions:%s", query, len(matches), &list)
		}
	}
	return candidate{}, fmt.Errorf("%w %q", errNoMatch, query)
}

// findRecord returns the parked session that query names or, failing that, an archived one.
func (r *Reaper) findRecord(query string) (shelf.Record, error) {
	if record, err := r.shelf.Load(query); err == nil {
		return record, nil
	}
	records, damaged := r.shelf.Records()
	found, err := pick(query, r.shelfCandidates(records, func(record shelf.Record) bool { return !record.State.Archived() }))
	if errors.Is(err, errNoMatch) {
		found, err = pick(query, r.shelfCandidates(records, func(record shelf.Record) bool { return record.State.Archived() }))
	}
	if errors.Is(err, errNoMatch) {
		err = errors.Join(fmt.Errorf(`%w on the shelf; "reaper parked" lists them`, err), damaged)
	}
	return found.record, err
}
