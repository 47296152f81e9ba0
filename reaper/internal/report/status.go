// Package report says how things stand: the machine, the daemon and the shelf,
// and whether all that parking depends on is in order.
package report

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/orphans"
	"github.com/reaper/reaper/reaper/internal/policy"
	"github.com/reaper/reaper/reaper/internal/reconcile"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// Status is how the machine, the daemon and the shelf stand.
type Status struct {
	Scopes []pressure.Scope
	Daemon DaemonStatus
	// Held is the live sessions' memory, by why it would not be freed in a shortage.
	Held []model.Holding
	// Account adds to that what dead sessions have left.
	Account model.Account
	// Parked has every record, those of resumed and dropped sessions too.
	Parked []model.Parked
	// Week is what reaper did in the last seven days.
	Week Savings
	// Problem is what could not be read, or nil. The rest holds even so.
	Problem error
}

// DaemonStatus is the daemon's health.
type DaemonStatus struct {
	Running bool `json:"running"`
	Paused  bool `json:"paused"`
	// Stalled is set for a daemon that runs and has missed its surveys.
	Stalled      bool      `json:"stalled,omitempty"`
	DryRun       bool      `json:"dry_run,omitempty"`
	PID          int       `json:"pid,omitempty"`
	Version      string    `json:"version,omitempty"`
	Metrics      string    `json:"metrics,omitempty"`
	LastSurvey   time.Time `json:"last_survey,omitzero"`
	NextSchedule time.Time `json:"next_schedule,omitzero"`
	// Braking is set while something is paused. LastBrake is what the brake did last, at LastBrakeAt.
	Braking     bool      `json:"braking,omitempty"`
	LastBrake   string    `json:"last_brake,omitempty"`
	LastBrakeAt time.Time `json:"last_brake_at,omitzero"`
}

// Daemon returns the health of the daemon that published a snapshot.
func Daemon(w *world.World, snapshot shelf.Snapshot) DaemonStatus {
	if snapshot.Daemon.PID == 0 || !w.Processes.Alive(snapshot.Daemon) {
		return DaemonStatus{Paused: w.Store.Paused()}
	}
	return DaemonStatus{
		Running: true, Paused: w.Store.Paused(), Stalled: !survey.Current(w, snapshot), DryRun: snapshot.DryRun,
		PID: snapshot.Daemon.PID, Version: snapshot.Version, Metrics: snapshot.Metrics,
		LastSurvey: snapshot.At, NextSchedule: snapshot.NextSchedule,
		Braking: snapshot.Brake.On, LastBrake: snapshot.Brake.Detail, LastBrakeAt: snapshot.Brake.At,
	}
}

// Full surveys the machine. It types nothing into any agent.
func Full(ctx context.Context, w *world.World) (Status, error) {
	v, err := survey.Quick(ctx, w)
	if err != nil {
		return Status{}, err
	}
	status := Status{Daemon: Daemon(w, w.Store.Snapshot()), Parked: standings(ctx, w, v), Week: savings(w.Store.Events(), v.At.Add(-week))}
	// With no session yet, the cap that one started from here would meet is still of interest.
	groups := v.Groups()
	if len(groups) == 0 {
		groups = append(groups, w.OwnGroup())
	}
	status.Scopes, err = w.Meter.Read(groups, v.Memory())
	status.Problem = errors.Join(v.Problem(), err)

	verdicts := policy.Eligibility(v.Sessions, w.Settings, v.At)
	for _, verdict := range verdicts {
		// That is said of this command, not of the session.
		verdict.Reasons = verdict.Reasons.Without(agent.FirstSight)
	}
	status.Held, status.Account = model.Holdings(verdicts), model.Reckon(verdicts, orphans.In(w, v))
	return status, nil
}

// standings describes every record as it stands by now.
func standings(ctx context.Context, w *world.World, v *survey.Survey) []model.Parked {
	parked := make([]model.Parked, len(v.Records))
	var wording sync.WaitGroup
	wording.Go(func() {
		for i, record := range v.Records {
			parked[i] = describe(v, record)
		}
	})
	states := reconcile.NoteResumes(ctx, w, v) // meanwhile, it looks at each transcript
	wording.Wait()
	for i, state := range states {
		parked[i].State = state
	}
	return parked
}

// describe gives a record the name that its pane has now.
func describe(v *survey.Survey, record shelf.Record) model.Parked {
	p := model.Describe(record)
	if record.Pane != nil && record.State == shelf.Parked {
		if pane, err := v.Machine.Find(record.Pane.Ref); err == nil {
			p.Target = pane.Target
		}
	}
	return p
}

// Glance is a Status that is cheap enough for a status bar: it looks at no
// process and no pane, and takes the sessions from the daemon's last survey.
func Glance(w *world.World) Status {
	snapshot := w.Store.Snapshot()
	status := Status{Daemon: Daemon(w, snapshot)}
	groups, held := []pressure.Group{w.OwnGroup()}, int64(0)
	if status.Daemon.Running {
		for _, sighting := range snapshot.Sightings {
			groups, held = append(groups, pressure.Group(sighting.Cgroup)), held+sighting.Memory
		}
	}
	status.Scopes, status.Problem = w.Meter.Read(groups, held)
	if !status.Daemon.Running {
		status.Scopes = slices.DeleteFunc(status.Scopes, func(s pressure.Scope) bool { return s.Kind == pressure.Budget })
	}
	records, _ := w.Store.Records() // a status bar has no room for damage
	for _, record := range records {
		status.Parked = append(status.Parked, model.Parked{ID: record.ID, State: record.State})
	}
	return status
}
