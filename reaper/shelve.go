package reaper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pkg/worktree"
)

// ShelveOptions say how a session is put away.
type ShelveOptions struct {
	// Force gives up background and scheduled work. It never gives up a draft.
	Force   bool
	NoClean bool
	NoClose bool
	NoPR    bool
	// Summary is Markdown that the session wrote about itself, or "".
	Summary string
	// From is the pid of the command that the user gave. An agent ends its commands
	// and all their descendants as it exits, so Shelve must run in another process.
	From int
}

// Shelve puts a session away for weeks: it parks it, holds its worktree, removes
// what can be rebuilt, and closes its pane. With an empty query, the session is
// the one that options.From runs in. A session that is parked already gets the rest.
func (r *Reaper) Shelve(ctx context.Context, query string, options ShelveOptions) (Parked, error) {
	unlock, err := r.lock(ctx, lockPatience)
	if err != nil {
		return Parked{}, err
	}
	defer unlock()

	take := r.surveyOnce
	if query == "" {
		take = r.quickSurvey
	}
	v, err := r.surveyAndTidy(ctx, take)
	if err != nil {
		return Parked{}, err
	}
	caller := v.holding(options.From)
	found := candidate{live: caller}
	if query != "" {
		if found, err = pick(query, r.candidates(v)); err != nil {
			return Parked{}, err
		}
	} else if found.live == nil {
		return Parked{}, r.noCaller()
	}

	var record shelf.Record
	if found.live == nil {
		record, err = r.shelveParked(ctx, found.record, options)
	} else {
		found.live.caller, found.live.command = found.live == caller, options.From
		record, err = r.shelveLive(ctx, found.live, options)
	}
	return describeRecord(record), err
}

// noCaller explains why reaper finds itself in no session. tmux_sockets is a promise
// to touch nothing else, which a test run from inside a real session relies on.
func (r *Reaper) noCaller() error {
	const advice = `this is not a session that reaper can see: type "!reaper park" in one, or name one`
	if len(r.settings.Survey.TmuxSockets) > 0 {
		return errors.New(advice + "\ntmux_sockets is set, so it sees only the sessions on those tmux servers")
	}
	return errors.New(advice)
}

// holding returns the nearest session from which a process descends, or nil.
func (v *survey) holding(pid int) *session {
	for _, ancestor := range v.machine.table.Ancestors(pid) {
		if i := slices.IndexFunc(v.sessions, func(s *session) bool { return s.Process == ancestor.ID }); i >= 0 {
			return v.sessions[i]
		}
	}
	return nil
}

func (r *Reaper) shelveLive(ctx context.Context, surveyed *session, options ShelveOptions) (shelf.Record, error) {
	s, _, err := r.reexamine(ctx, surveyed)
	if errors.Is(err, proctree.ErrGone) {
		return shelf.Record{}, fmt.Errorf("%s has exited", surveyed.name())
	}
	if err != nil {
		return shelf.Record{}, err
	}
	j := job{
		verdict:  &verdict{session: s, chosen: true, trigger: shelf.Self, close: !options.NoClose, waived: waivers(s, options.Force)},
		clean:    !options.NoClean,
		bySignal: s.caller || s.pane == nil || options.Force,
	}
	skips := s.Skips.Without(j.waived...)
	if s.MayHideWork && !options.Force {
		skips.Add(agent.Scheduled, "it has changed conversation, as /clear does, and may hold scheduled work that no longer shows")
	}
	if len(skips) > 0 {
		return shelf.Record{}, refusal(s, skips)
	}

	// The card is made first: the pull request takes a while, and the agent may be all that knows its history.
	made, err := r.shelfCard(ctx, s.wayBack(), options)
	if err != nil {
		return shelf.Record{}, err
	}
	j.shelving, j.card = r.newShelving(ctx, s.Launch.Dir), &made

	var outcome Session
	outcome.ID, outcome.Agent = s.ID, s.agent
	record := r.attempt(ctx, j, &outcome)
	switch outcome.Result {
	case shelf.ResultSkipped:
		return record, refusal(s, outcome.Skip)
	case shelf.ResultFailed:
		return record, fmt.Errorf("could not park %s: %s", s.name(), outcome.Error)
	}
	if s.caller && record.Pane != nil {
		r.announce(context.WithoutCancel(ctx), record)
	}
	return record, nil
}

// announce reports through tmux on a session that shelved itself: what its command
// prints goes with the agent.
func (r *Reaper) announce(ctx context.Context, record shelf.Record) {
	parked := describeRecord(record)
	line := strings.Join(append(parked.Aftermath(), "parked "+parked.Name()), " · ")
	if err := record.Pane.Server.Announce(ctx, plain.Line("reaper: "+line)); err != nil {
		r.log.Debugf("cannot show a message in tmux: %v", err)
	}
}

// Aftermath returns what a park has to tell, the most pressing first.
func (p Parked) Aftermath() []string {
	notes := append([]string{p.Warning, p.Rebuild}, p.Notes...)
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// forcible are the reasons that --force overrides.
var forcible = []agent.Code{agent.Background, agent.Scheduled, agent.Child, agent.Worktree, agent.CPU, agent.FirstSight, agent.OnScreen, agent.NotInTmux}

// waivers are the reasons that do not bind a park which the user has asked for.
func waivers(s *session, force bool) []agent.Code {
	waived := []agent.Code{agent.Kept}
	if s.caller {
		// Its user has just sent the box's contents, and no key is pressed.
		waived = append(waived, agent.OnScreen, agent.Active, agent.CPU, agent.FirstSight, agent.NotInTmux, agent.Synchronized)
	}
	if force {
		waived = append(waived, forcible...)
	}
	if force && s.Skips.Has(agent.Background) {
		// A background agent keeps its session busy.
		waived = append(waived, agent.Busy)
	}
	return waived
}

func refusal(s *session, skips agent.Skips) error {
	if others := skips.Without(agent.FirstSight); len(others) > 0 {
		skips = others // CPU is not sampled for a session that is ruled out already
	}
	var reasons strings.Builder
	for _, skip := range skips {
		fmt.Fprintf(&reasons, "\n  %s: %s", skip.Code, skip.Detail)
	}
	if len(skips.Without(waivers(s, true)...)) == 0 {
		reasons.WriteString("\n--force parks it even so, and whatever it has running or unsent ends")
	}
	return fmt.Errorf("%s was not parked:%s", s.name(), &reasons)
}

// shelfCard makes the card of a session that is being put away.
func (r *Reaper) shelfCard(ctx context.Context, record shelf.Record, options ShelveOptions) (card.Card, error) {
	made := r.freshCard(ctx, record)
	if !options.NoPR && made.Git.Root != "" {
		if found, err := worktree.FindPullRequest(ctx, made.Git.Root); err != nil {
			r.log.Warnf("cannot look up the pull request: %v", err)
		} else {
			made.Git.PullRequest = found
		}
	}
	if options.Summary == "" {
		return made, nil
	}
	err := made.Adopt(options.Summary, record.End)
	return made, err
}

// shelveParked does for a parked session all that its park left out.
func (r *Reaper) shelveParked(ctx context.Context, record shelf.Record, options ShelveOptions) (shelf.Record, error) {
	p, err := r.takeUp(record)
	if err != nil {
		return record, err
	}
	made, err := r.shelfCard(ctx, record, options)
	if err != nil {
		return record, err
	}
	if p.record.Shelving == nil {
		p.record.Shelving = r.newShelving(ctx, record.Launch.Dir)
	}
	if err := errors.Join(r.saveCard(record.ID, made), r.shelf.Save(p.record)); err != nil {
		return record, err
	}
	p.putAway(ctx, !options.NoClean, proctree.ID{})

	if !options.NoClose && record.State == shelf.Parked && record.Pane != nil && r.within(record) {
		if look, err := lookAt(ctx, record.Pane.Ref); err == nil && holdsCommand(look, record.Pane) && closePane(ctx, p.record) == "" {
			p.record.State = shelf.Closed
		}
	}
	return p.record, r.shelf.Save(p.record)
}
