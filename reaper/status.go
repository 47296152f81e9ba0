package reaper

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
)

// Status is how the machine, the daemon and the shelf stand.
type Status struct {
	Scopes []pressure.Scope
	Daemon DaemonStatus
	// Held is the live sessions' memory, by why it would not be freed in a shortage.
	Held []Holding
	// Parked has every record, those of resumed and dropped sessions too.
	Parked []Parked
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
}

// Parked is a session on the shelf, as the commands print it.
type Parked struct {
	ID       string        `json:"id"`
	Agent    string        `json:"agent"`
	State    shelf.State   `json:"state"`
	Trigger  shelf.Trigger `json:"trigger"`
	Pane     string        `json:"pane"`
	Dir      string        `json:"dir"`
	Title    string        `json:"title"`
	Resume   string        `json:"resume"`
	ParkedAt time.Time     `json:"parked_at"`
	Freed    int64         `json:"freed_bytes"`
	Target   string        `json:"target,omitempty"`
	Version  string        `json:"agent_version,omitempty"`
	Warning  string        `json:"warning,omitempty"`
	// Rebuild says which directories were removed, and Notes what was left as it was.
	Rebuild string   `json:"rebuild,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// Name is the session's title or, without one, its directory's name. It is safe to print.
func (p Parked) Name() string { return nameOf(p.Title, p.Dir) }

func describeRecord(record shelf.Record) Parked {
	p := Parked{
		ID: record.ID, Agent: record.Agent, State: record.State, Trigger: record.Trigger,
		Dir: record.Launch.Dir, Title: record.Title, Resume: resumeCommand(record.Launch),
		ParkedAt: record.ParkedAt.Truncate(time.Second), Freed: record.Freed,
		Version: record.AgentVersion, Warning: record.Warning, Rebuild: rebuildNote(record),
	}
	if record.Pane != nil {
		p.Pane, p.Target = record.Pane.ID, record.Pane.Target
	}
	if record.Shelving != nil {
		p.Notes = record.Shelving.Notes
	}
	return p
}

// Daemon returns the daemon's health.
func (r *Reaper) Daemon() DaemonStatus { return r.daemonStatus(r.shelf.Snapshot()) }

func (r *Reaper) daemonStatus(snapshot shelf.Snapshot) DaemonStatus {
	if snapshot.Daemon.PID == 0 || !snapshot.Daemon.Alive() {
		return DaemonStatus{Paused: r.shelf.Paused()}
	}
	return DaemonStatus{
		Running: true, Paused: r.shelf.Paused(), Stalled: !current(snapshot), DryRun: snapshot.DryRun,
		PID: snapshot.Daemon.PID, Version: snapshot.Version, Metrics: snapshot.Metrics,
		LastSurvey: snapshot.At, NextSchedule: snapshot.NextSchedule,
	}
}

// Status surveys the machine. It types nothing into any agent.
func (r *Reaper) Status(ctx context.Context) (Status, error) {
	v, err := r.quickSurvey(ctx)
	if err != nil {
		return Status{}, err
	}
	status := Status{Daemon: r.Daemon(), Parked: r.standings(ctx, v)}
	// With no session yet, the cap that one started from here would meet is still of interest.
	groups := v.groups()
	if len(groups) == 0 {
		groups = append(groups, ownGroup())
	}
	status.Scopes, err = r.meter.Read(groups, v.memory())
	status.Problem = errors.Join(v.problem(), err)

	verdicts := r.eligibility(v)
	for _, verdict := range verdicts {
		// That is said of this command, not of the session.
		verdict.skips = verdict.skips.Without(agent.FirstSight)
	}
	status.Held = holdings(verdicts)
	return status, nil
}

// standings describes every record as it stands by now. For when there is no daemon,
// it also releases the worktrees of sessions that have come back, if the lock is free.
func (r *Reaper) standings(ctx context.Context, v *survey) []Parked {
	parked := make([]Parked, len(v.records))
	var resumes []chore
	for i, record := range v.records {
		state, since := r.standing(v, record)
		if state == shelf.Resumed && record.State.Waiting() {
			resumes = append(resumes, chore{i, r.resumedAt(since)})
		}
		record.State = state
		parked[i] = describeRecord(record)
	}
	if len(resumes) > 0 {
		if unlock, err := r.lock(ctx, 0); err == nil {
			defer unlock()
			r.tidy(ctx, v, resumes)
		}
	}
	return parked
}

// Glance is a Status that is cheap enough for a status bar: it looks at no
// process and no pane, and takes the sessions from the daemon's last survey.
func (r *Reaper) Glance() Status {
	snapshot := r.shelf.Snapshot()
	status := Status{Daemon: r.daemonStatus(snapshot)}
	groups, held := []pressure.Group{ownGroup()}, int64(0)
	if status.Daemon.Running {
		for _, sighting := range snapshot.Sightings {
			groups, held = append(groups, pressure.Group(sighting.Cgroup)), held+sighting.Memory
		}
	}
	status.Scopes, status.Problem = r.meter.Read(groups, held)
	if !status.Daemon.Running {
		status.Scopes = slices.DeleteFunc(status.Scopes, func(s pressure.Scope) bool { return s.Kind == pressure.Budget })
	}
	records, _ := r.shelf.Records() // a status bar has no room for damage
	for _, record := range records {
		status.Parked = append(status.Parked, Parked{ID: record.ID, State: record.State})
	}
	return status
}

func ownGroup() pressure.Group { return pressure.GroupOf(os.Getpid()) }
