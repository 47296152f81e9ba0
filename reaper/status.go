package reaper

import (
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/report"
)

// Status is how the machine, the daemon and the shelf stand.
type Status struct {
	Scopes []pressure.Scope
	Daemon DaemonStatus
	// Held is the live sessions' memory, by why it would not be freed in a shortage.
	Held []Holding
	// Account adds to that what dead sessions have left.
	Account Account
	// Parked has every record, those of resumed and dropped sessions too.
	Parked []Parked
	// Week is what reaper did in the last seven days.
	Week Savings
	// Problem is what could not be read, or nil. The rest holds even so.
	Problem error
}

func statusOf(s report.Status) Status {
	return Status{
		Scopes: s.Scopes, Daemon: DaemonStatus(s.Daemon), Parked: allParked(s.Parked), Account: s.Account, Week: s.Week, Problem: s.Problem,
		Held: each(s.Held, func(h model.Holding) Holding { return Holding(h) }),
	}
}

type (
	// DaemonStatus is the daemon's health.
	DaemonStatus report.DaemonStatus
	// Holding is the memory that is held for one reason.
	Holding model.Holding
	// Account is all the memory that agents hold.
	Account = model.Account
	// Savings is what reaper did over some time.
	Savings = report.Savings
	// Explanation says why a session is running, or why it is not.
	Explanation = report.Explanation
	// Reason is one thing that keeps a session from being parked.
	Reason = report.Reason
	// Name is the ways to name one session.
	Name = report.Name
)

// Health is the result of one check.
type Health report.Health

// The results. Broken means that parking cannot work.
const (
	Healthy = Health(report.Healthy)
	Warning = Health(report.Warning)
	Broken  = Health(report.Broken)
)

// Finding is one check of "reaper doctor".
type Finding struct {
	Check  string `json:"check"`
	Health Health `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

func findingOf(f report.Finding) Finding { return Finding{f.Check, Health(f.Health), f.Detail, f.Fix} }

// Eligible is the Verdict of the Holding that a shortage would free.
const Eligible = model.Eligible
