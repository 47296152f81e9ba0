package shelve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/cards"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/park"
	"github.com/reaper/reaper/reaper/internal/prompt"
	"github.com/reaper/reaper/reaper/internal/reconcile"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// Session puts a session away for weeks: it parks it, holds its worktree, removes
// what can be rebuilt, and closes its pane. With an empty query, the session is
// the one that options.From runs in. A session that is parked already gets the rest.
func Session(ctx context.Context, w *world.World, query string, options model.ShelveOptions) (model.Parked, error) {
	v, err := reconcile.Survey(ctx, w, surveyFor(query))
	if err != nil {
		return model.Parked{}, err
	}
	found, err := find(w, v, query, options.From)
	if err != nil {
		return model.Parked{}, err
	}

	var record shelf.Record
	if found.Live == nil {
		err = reconcile.WithRecord(ctx, w, found.ID, func(stored shelf.Record) error {
			record = stored
			return parked(ctx, w, &record, options)
		})
		return model.Describe(record), err
	}
	record, err = live(ctx, w, v, found.Live, options)
	return model.Describe(record), err
}

// surveyFor spares a session that parks itself the wait for a CPU baseline.
func surveyFor(query string) func(context.Context, *world.World) (*survey.Survey, error) {
	if query == "" {
		return survey.Quick
	}
	return survey.Once
}

// find returns the session that query names or else the one that the command from runs
// in, or the one that is parked in its pane.
func find(w *world.World, v *survey.Survey, query string, from int) (found survey.Candidate, err error) {
	caller := v.Holding(from)
	if found.Live = caller; query != "" || caller == nil {
		found, err = survey.Pick(w, cmp.Or(query, survey.Here), v.Candidates())
	}
	if query == "" && err != nil {
		return found, noCaller(w)
	}
	if caller != nil && found.Live == caller {
		caller.Command = from
	}
	return found, err
}

// noCaller explains why reaper finds itself in no session. tmux_sockets is a promise
// to touch nothing else, which a test run from inside a real session relies on.
func noCaller(w *world.World) error {
	const advice = `this is not a session that reaper can see: type "!reaper park" in one, or name one`
	if len(w.Settings.Survey.TmuxSockets) > 0 {
		return errors.New(advice + "\ntmux_sockets is set, so it sees only the sessions on those tmux servers")
	}
	return errors.New(advice)
}

// judge looks at a session afresh, and refuses unless it may be put away.
func judge(ctx context.Context, w *world.World, surveyed *model.Live, options model.ShelveOptions) (*model.Verdict, error) {
	s, look, err := survey.Reexamine(ctx, w, surveyed)
	if errors.Is(err, proctree.ErrGone) {
		return nil, fmt.Errorf("%s has exited", surveyed.Name())
	}
	if err != nil {
		return nil, err
	}
	if s.Pane != nil && !s.IsCaller() && !s.Skips.Has(agent.Suspended) {
		s.Skips.Merge(s.View(look).Objections())
	}
	verdict := &model.Verdict{Live: s, Chosen: true, Trigger: shelf.Manual, Close: !options.NoClose, Waived: waivers(s, options.Force)}
	if s.IsCaller() {
		verdict.Trigger = shelf.Self
	}
	skips := s.Skips.Without(verdict.Waived...)
	if s.MayHideWork && !options.Force {
		skips.Add(agent.Scheduled, "it has changed conversation, as /clear does, and may hold scheduled work that no longer shows")
	}
	if len(skips) > 0 {
		return nil, refusal(s, skips)
	}
	return verdict, nil
}

func live(ctx context.Context, w *world.World, v *survey.Survey, surveyed *model.Live, options model.ShelveOptions) (shelf.Record, error) {
	verdict, err := judge(ctx, w, surveyed, options)
	if err != nil {
		return shelf.Record{}, err
	}
	s := verdict.Live

	// The card is made first: the pull request takes a while, and the agent may be all that knows its history.
	made, err := makeCard(ctx, w, s.Record(), options)
	if err != nil {
		return shelf.Record{}, err
	}
	outcome := park.Run(ctx, w, &park.Job{Verdict: verdict, Survey: v, LockWait: world.LockTimeout, Shelving: &park.Shelving{
		Record: cards.NewShelving(ctx, w, s.Launch.Dir), Card: made, Clean: !options.NoClean,
		BySignal: s.IsCaller() || s.Pane == nil || options.Force, Force: options.Force,
	}})
	switch record := outcome.Record; {
	case outcome.Locked != nil:
		return record, outcome.Locked
	case outcome.Session.Result == shelf.ResultSkipped:
		return record, refusal(s, outcome.Session.Skip)
	case outcome.Session.Result == shelf.ResultFailed:
		return record, fmt.Errorf("could not park %s: %s", s.Name(), outcome.Session.Error)
	case s.IsCaller() && record.Pane != nil:
		announce(context.WithoutCancel(ctx), w, record)
	}
	return outcome.Record, nil
}

// announce reports through tmux on a session that shelved itself: what its command
// prints goes with the agent.
func announce(ctx context.Context, w *world.World, record shelf.Record) {
	parked := model.Describe(record)
	line := strings.Join(append(parked.Aftermath(), "parked "+parked.Name()), " · ")
	if err := w.Terminal.Announce(ctx, record.Pane.Server, plain.Line("reaper: "+line)); err != nil {
		w.Log.Debugf("cannot show a message in tmux: %v", err)
	}
}

// forcible are the reasons that --force overrides.
var forcible = []agent.Code{agent.Background, agent.Scheduled, agent.Child, agent.Worktree, agent.CPU, agent.FirstSight, agent.OnScreen, agent.NotInTmux}

// waivers are the reasons that do not bind a park which the user has asked for.
func waivers(s *model.Live, force bool) []agent.Code {
	if s.InBackground {
		return nil
	}
	waived := []agent.Code{agent.Kept}
	if s.IsCaller() {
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

func refusal(s *model.Live, skips agent.Skips) error {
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
	return fmt.Errorf("%s was not parked:%s", s.Name(), &reasons)
}

// makeCard makes the card of a session that is being put away.
func makeCard(ctx context.Context, w *world.World, record shelf.Record, options model.ShelveOptions) (card.Card, error) {
	made := cards.Fresh(ctx, w, record)
	if !options.NoPR && made.Git.Root != "" {
		if found, err := w.Projects.PullRequest(ctx, made.Git.Root); err != nil {
			w.Log.Warnf("cannot look up the pull request: %v", err)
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

// parked does for a parked session all that its park left out.
func parked(ctx context.Context, w *world.World, record *shelf.Record, options model.ShelveOptions) error {
	if !record.State.Waiting() {
		return fmt.Errorf("%s is not parked: it is %s", model.Name(*record), record.State)
	}
	made, err := makeCard(ctx, w, *record, options)
	if err != nil {
		return err
	}
	if record.Shelving == nil {
		record.Shelving = cards.NewShelving(ctx, w, record.Launch.Dir)
	}
	if err := errors.Join(w.SaveCard(record.ID, made), w.Save(record)); err != nil {
		return err
	}
	cards.PutAway(ctx, w, record, !options.NoClean, proctree.ID{})

	if !options.NoClose && record.State == shelf.Parked && record.Pane != nil && w.Reaches(*record) {
		look, err := w.Look(ctx, record.Pane.Ref)
		if err == nil && prompt.HoldsCommand(w, look, record.Pane) && park.ClosePane(ctx, w, *record) == nil {
			record.State = shelf.Closed
		}
	}
	return w.Save(record)
}

// Drop takes a session off the shelf without resuming it. Its conversation is left alone.
func Drop(ctx context.Context, w *world.World, query string) (dropped model.Parked, err error) {
	err = reconcile.WithRecord(ctx, w, query, func(record shelf.Record) error {
		if dropped = model.Describe(record); !record.State.Waiting() {
			return fmt.Errorf("%s is not parked: it is %s", dropped.Name(), record.State)
		}
		if err := reconcile.Archive(ctx, w, record, shelf.Dropped, time.Now()); err != nil {
			return err
		}
		w.Note(model.Event(shelf.EventDrop, record))
		return nil
	})
	return dropped, err
}
