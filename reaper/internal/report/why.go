package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/policy"
	"github.com/reaper/reaper/reaper/internal/reconcile"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// Explanation says why a session is running, or why it is not.
type Explanation struct {
	ID     string `json:"id"`
	Agent  string `json:"agent"`
	Title  string `json:"title"`
	Dir    string `json:"dir"`
	Pane   string `json:"pane"`
	Target string `json:"target"`
	// State is "running", or else that of its record.
	State shelf.State `json:"state"`
	// LastAttempt is the last attempt to park it that the log holds.
	LastAttempt *shelf.Event `json:"last_attempt,omitempty"`
	// Parked is its record, if it is not running. The rest is then zero.
	Parked *model.Parked `json:"parked,omitempty"`

	PID       int       `json:"pid,omitempty"`
	Memory    int64     `json:"memory_bytes,omitempty"`
	IdleSince time.Time `json:"idle_since,omitzero"`
	// Reasons are all that hold it, the most telling first.
	Reasons []Reason `json:"reasons"`
	// ParkAt is when the daemon will park it if nothing changes, and ParkIfLowAt is from
	// when it would for the sake of memory. Either is zero for never.
	ParkAt      time.Time `json:"park_at,omitzero"`
	ParkIfLowAt time.Time `json:"park_if_low_at,omitzero"`
	// Outlook puts those two in a sentence.
	Outlook string `json:"outlook,omitempty"`
}

// Running is the state of a session that is live.
const Running shelf.State = "running"

// Reason is one thing that keeps a session from being parked.
type Reason struct {
	agent.Skip
	Remedy string `json:"remedy"`
	// Since is when the daemon first logged it, if it has held from then on.
	Since time.Time `json:"since,omitzero"`
}

// Why explains the session that query names or, if that is empty, every live one, the
// largest first. It changes nothing.
func Why(ctx context.Context, w *world.World, query string) ([]Explanation, error) {
	v, err := survey.Once(ctx, w)
	if err != nil {
		return nil, err
	}
	if err := v.Problem(); err != nil {
		w.Log.Warnf("warning: %v", err)
	}
	subjects := v.LiveCandidates()
	if query != "" {
		found, err := v.Remembered(query, nil)
		if err != nil {
			return nil, err
		}
		subjects = []survey.Candidate{found}
	}
	slices.SortStableFunc(subjects, func(a, b survey.Candidate) int { return cmp.Compare(b.Live.Memory, a.Live.Memory) })
	world.InParallel(subjects, parallelLooks, func(c *survey.Candidate) {
		if c.Live != nil {
			v.Scrutinize(ctx, c.Live)
		}
	})

	x := newExplainer(w, v)
	events, _ := w.Store.History()
	explanations := make([]Explanation, len(subjects))
	for i, c := range subjects {
		own := slices.DeleteFunc(slices.Clone(events), func(e shelf.Event) bool { return !c.IsSubjectOf(e) })
		if c.Live != nil {
			explanations[i] = x.running(c.Live, own)
		} else {
			explanations[i] = x.stopped(c.Record, own)
		}
	}
	return explanations, ctx.Err()
}

const parallelLooks = 4

// explainer holds what the daemon would make of a survey.
type explainer struct {
	w        *world.World
	v        *survey.Survey
	daemon   DaemonStatus
	scopes   []pressure.Scope
	verdicts []*model.Verdict
	inaction string
}

func newExplainer(w *world.World, v *survey.Survey) explainer {
	scopes, _ := w.Meter.Read(v.Groups(), v.Memory()) // a scope that cannot be read parks nothing
	rules := policy.Rules{Settings: w.Settings, Now: v.At, Automatic: true, Scheduled: true}
	daemon := Daemon(w, w.Store.Snapshot())
	return explainer{w, v, daemon, scopes, policy.Decide(v.Sessions, scopes, rules), inaction(w, daemon)}
}

func (x explainer) stopped(record shelf.Record, events []shelf.Event) Explanation {
	p := describe(x.v, record)
	p.State, _ = reconcile.Standing(x.w, x.v, record)
	return Explanation{
		ID: p.ID, Agent: p.Agent, Title: p.Name(), Dir: p.Dir, Pane: p.Pane, Target: p.Target, State: p.State,
		Parked: &p, Reasons: []Reason{}, LastAttempt: lastAttempt(events, record.ParkedAt),
	}
}

func (x explainer) running(s *model.Live, events []shelf.Event) Explanation {
	verdict := x.verdicts[slices.IndexFunc(x.verdicts, func(v *model.Verdict) bool { return v.Live == s })]
	listed := verdict.Describe(x.v.At)
	e := Explanation{
		ID: s.ID, Agent: s.Agent, Title: s.Name(), Dir: listed.Dir, Pane: listed.Pane, Target: listed.Target, State: Running,
		PID: listed.PID, Memory: s.Memory, IdleSince: s.IdleSince(),
		Reasons: []Reason{}, LastAttempt: lastAttempt(events, s.Tree[0].Started),
	}
	for _, skip := range verdict.Reasons {
		e.Reasons = append(e.Reasons, Reason{skip, cmp.Or(s.Advice, skip.Code.Remedy()), heldSince(events, skip.Code, listed.PID)})
	}

	now, freed := x.v.At, *s
	holds := s.Skips.Without(agent.FirstSight).Without(s.Lapsing()...)
	freed.Skips = slices.DeleteFunc(slices.Clone(s.Skips), func(skip agent.Skip) bool { return !slices.Contains(s.Lapsing(), skip.Code) })
	f := policy.Foresee(&freed, x.scopes, x.w.Settings, now, cmp.Or(x.daemon.NextSchedule, now))
	short := slices.ContainsFunc(x.scopes, func(scope pressure.Scope) bool { return scope.Level > pressure.OK && scope.Holds(s.Group()) })
	if verdict.Short != nil || short && f.IfLow.After(now) {
		f.Due = policy.Sooner(f.Due, f.IfLow)
	}
	switch when := phrase(f, now); {
	case when == "" || s.InBackground:
		e.Outlook = "No setting would have it parked by itself."
	case len(holds) > 0:
		e.Outlook = fmt.Sprintf("It stays for as long as %s. Otherwise it would be parked %s.%s", listCodes(holds), when, x.inaction)
	case x.inaction != "":
		e.Outlook = fmt.Sprintf("It would be parked %s.%s", when, x.inaction)
	default:
		e.Outlook = fmt.Sprintf("If nothing changes, it will be parked %s.", when)
		e.ParkAt, e.ParkIfLowAt = f.Due.Truncate(time.Second), f.IfLow.Truncate(time.Second)
	}
	return e
}

// inaction is a sentence on why the daemon parks nothing at all, after a space, or "".
func inaction(w *world.World, d DaemonStatus) string {
	switch {
	case !d.Running:
		return ` But no daemon is running; "reaper service install" starts one.`
	case d.Stalled:
		return ` But the daemon has stalled; "reaper service install" restarts it.`
	case d.Paused:
		return ` But automatic parking is off; "reaper auto on" turns it back on.`
	case d.DryRun:
		return " But the daemon only observes (--dry-run)."
	}
	if err := w.Store.CheckWritable(); err != nil {
		return fmt.Sprintf(" But nothing is parked while the state folder cannot be written: %v.", err)
	}
	return ""
}

// phrase says when a forecast has a session parked, or is "" for never.
func phrase(f policy.Forecast, now time.Time) string {
	when := func(at time.Time) string {
		if at.Sub(now) < time.Second {
			return "at once"
		}
		return "in " + units.Age(at.Sub(now))
	}
	switch {
	case f.Due.IsZero() && f.IfLow.IsZero():
		return ""
	case f.Due.IsZero():
		return "only if memory runs low, and then " + when(f.IfLow) + " at the soonest"
	case f.IfLow.IsZero() || !f.IfLow.Before(f.Due):
		return when(f.Due)
	}
	return fmt.Sprintf("%s, or %s if its memory is needed", when(f.Due), when(f.IfLow))
}

func listCodes(skips agent.Skips) string {
	codes := make([]string, len(skips))
	for i, skip := range skips {
		codes[i] = strconv.Quote(string(skip.Code))
	}
	return strings.Join(codes, " or ") + " holds"
}

func lastAttempt(events []shelf.Event, since time.Time) *shelf.Event {
	for _, e := range slices.Backward(events) {
		if e.Kind == shelf.EventPark && !e.At.Before(since) {
			return &e
		}
	}
	return nil
}

// heldSince returns the start of the latest run of lines that give code for a process.
func heldSince(events []shelf.Event, code agent.Code, pid int) (since time.Time) {
	for _, e := range slices.Backward(events) {
		if e.Kind != shelf.EventLeft {
			continue
		}
		if e.PID != pid || code == agent.Active || !slices.Contains(e.Codes(), code) {
			break
		}
		since = e.At.Truncate(time.Second)
	}
	return since
}
