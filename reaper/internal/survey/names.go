package survey

import (
	"context"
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

// Here names the session in the pane that reaper is run from.
const Here = "."

var (
	// ErrNoMatch means that a name fits no session.
	ErrNoMatch = errors.New("no session matches")
	// ErrNotHere means that Here fits none.
	ErrNotHere = errors.New(`there is no session in this pane; name one from "reaper list" or "reaper parked"`)
)

func matching(candidates []Candidate, fits func(Candidate) bool) (found []Candidate) {
	for _, c := range candidates {
		if fits(c) {
			found = append(found, c)
		}
	}
	return found
}

// exactly returns the candidates that name is the id, pid, pane id or tmux target
// of. Every tmux server has a %1, so inside one a pane id is that server's. A
// target is too, where that server has it. The rest must all be on one server.
func exactly(w *world.World, name string, candidates []Candidate) ([]Candidate, error) {
	socket, pid := tmuxctl.CurrentServer(w.Getenv)
	if name == Here {
		// A pane that has held several shows the live one, or else the last parked: they come in that order.
		found := matching(candidates, func(c Candidate) bool {
			return c.pane.ID != "" && c.pane.ID == w.Getenv("TMUX_PANE") && c.pane.Server.PID == pid
		})
		return found[:min(len(found), 1)], nil
	}
	if found := matching(candidates, func(c Candidate) bool {
		return c.ID == name || c.Live != nil && name == strconv.Itoa(c.pid)
	}); len(found) > 0 {
		return found, nil
	}
	found := matching(candidates, func(c Candidate) bool { return c.pane.ID == name || slices.Contains(c.targets, name) })
	own := matching(found, func(c Candidate) bool { return c.pane.Server.PID == pid })
	if len(own) > 0 || socket != "" && w.MayTouch(socket) && strings.HasPrefix(name, "%") {
		return own, nil
	}
	if slices.ContainsFunc(found, func(c Candidate) bool { return c.pane.Server != found[0].pane.Server }) {
		return nil, fmt.Errorf("%q is a pane of several tmux servers; run this in the one that you mean, or give an id:%s", name, list(found))
	}
	return found, nil
}

// mostListed is how many matches an error names.
const mostListed = 20

func list(candidates []Candidate) string {
	var lines strings.Builder
	for _, c := range candidates[:min(len(candidates), mostListed)] {
		fmt.Fprintf(&lines, "\n  %s  %s", c.Names()[0], strings.Join(c.titles, " · "))
	}
	if more := len(candidates) - mostListed; more > 0 {
		fmt.Fprintf(&lines, "\n  and %d more", more)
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

// Pick returns the one candidate that query names: exactly, else by its whole title,
// else by a prefix of its id or a part of its title, else by the pid that it had.
func Pick(w *world.World, query string, candidates []Candidate) (Candidate, error) {
	if strings.TrimSpace(query) == "" {
		return Candidate{}, errors.New("the session's name is empty")
	}
	found, err := exactly(w, query, candidates)
	switch {
	case err != nil:
		return Candidate{}, err
	case len(found) == 0 && query == Here:
		return Candidate{}, ErrNotHere
	case len(found) == 0:
		candidates = withHeadings(w, candidates)
	}
	for _, fits := range []func(Candidate) bool{
		func(c Candidate) bool { return c.titled(query, strings.EqualFold) },
		func(c Candidate) bool { return strings.HasPrefix(c.ID, query) || c.titled(query, strings.Contains) },
		func(c Candidate) bool { return c.pid != 0 && query == strconv.Itoa(c.pid) },
	} {
		if len(found) == 0 {
			found = matching(candidates, fits)
		}
	}
	switch len(found) {
	case 0:
		return Candidate{}, fmt.Errorf("%w %q", ErrNoMatch, query)
	case 1:
		return found[0], nil
	}
	return Candidate{}, fmt.Errorf("%q matches %d sessions:%s", query, len(found), list(found))
}

// titled reports whether query fits one of c's titles, in any case.
func (c Candidate) titled(query string, fits func(title, query string) bool) bool {
	query = strings.ToLower(strings.TrimSpace(query))
	return slices.ContainsFunc(c.titles, func(title string) bool { return fits(strings.ToLower(title), query) })
}

// Unmatched reports whether err says that a name fits no session.
func Unmatched(err error) bool { return errors.Is(err, ErrNoMatch) || errors.Is(err, ErrNotHere) }

// pickFirst is Pick from the first group that has a match.
func pickFirst(w *world.World, query string, groups ...[]Candidate) (found Candidate, err error) {
	for _, group := range groups {
		if found, err = Pick(w, query, group); !Unmatched(err) {
			break
		}
	}
	return found, err
}

// Remembered returns the session that query names: a live or parked one or, failing
// that, one that has left the shelf, or one that events tell of.
func (v *Survey) Remembered(query string, events []shelf.Event) (Candidate, error) {
	return pickFirst(v.Machine.w, query, v.Candidates(), v.Machine.shelved(v.Records, archived), logged(events))
}

// FindRecord returns the parked session that query names or, failing that, an archived one.
func FindRecord(ctx context.Context, w *world.World, query string) (shelf.Record, error) {
	if record, err := w.Store.Load(query); err == nil {
		return record, nil
	}
	records, damaged := w.Store.Records()
	for _, damage := range shelf.Damages(damaged) {
		if damage.ID == query || len(query) >= shortestPrefix && strings.HasPrefix(damage.ID, query) {
			return shelf.Record{}, fmt.Errorf("%w\n%s", damage, WayAround(damage))
		}
	}
	m := &Machine{w: w, Servers: map[string]Listing{}, panes: map[int]tmuxctl.Pane{}}
	if strings.Contains(query, ":") { // only a target needs tmux
		m.list(ctx, slices.DeleteFunc(socketsOf(records), func(socket string) bool { return !w.MayTouch(socket) }))
	}
	found, err := pickFirst(w, query, m.shelved(records, unarchived), m.shelved(records, archived))
	var live *model.Live
	switch {
	case Unmatched(err):
		live = findLive(ctx, w, query)
	case err == nil && !found.titled(query, strings.EqualFold) && found.titled(query, strings.Contains):
		// With "api" running, that name must not drop a parked "api-server".
		live = findLive(ctx, w, query, found)
	}
	if live != nil {
		if record, err := w.Store.Load(live.ID); err == nil {
			return record, nil
		}
		return shelf.Record{}, fmt.Errorf("%s is running (pid %d), and is not on the shelf", live.Name(), live.Process.PID)
	}
	if !Unmatched(err) {
		return found.Record, err
	}
	if errors.Is(err, ErrNoMatch) {
		err = fmt.Errorf(`%w on the shelf; "reaper parked" lists them`, err)
	}
	return shelf.Record{}, errors.Join(err, damaged)
}

// findLive returns the live session that query names better than it does any rival, if one can be found.
func findLive(ctx context.Context, w *world.World, query string, rivals ...Candidate) *model.Live {
	v, err := Quick(ctx, w)
	if err != nil {
		return nil
	}
	found, _ := Pick(w, query, append(v.LiveCandidates(), rivals...)) // the caller has a better error
	return found.Live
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
