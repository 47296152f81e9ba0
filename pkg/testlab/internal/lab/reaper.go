package lab

import (
	"encoding/json"
	"slices"
	"time"
)

// These types spell out reaper's JSON contract afresh, so that a change to it fails a test.

// Report is the answer of list or park-now.
type Report struct {
	Result   `json:"-"`
	Sessions []Listed `json:"sessions"`
}

// Listed is one session of a Report.
type Listed struct {
	ID          string  `json:"id"`
	Agent       string  `json:"agent"`
	PID         int     `json:"pid"`
	Pane        string  `json:"pane"`
	Target      string  `json:"target"`
	Dir         string  `json:"dir"`
	Title       string  `json:"title"`
	IdleSeconds float64 `json:"idle_seconds"`
	MemoryBytes int64   `json:"memory_bytes"`
	Action      string  `json:"action"`
	Skip        []Skip  `json:"skip"`
	Resume      string  `json:"resume"`
	Result      string  `json:"result"` // park-now only
}

// Skip is a reason to leave a session running.
type Skip struct {
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

// Status is the answer of status.
type Status struct {
	Scopes []Scope `json:"scopes"`
	Daemon struct {
		Running bool `json:"running"`
		Paused  bool `json:"paused"`
	} `json:"daemon"`
	Parked []Record `json:"parked"`
}

// Scope is something that can run out of memory.
type Scope struct {
	Kind          string `json:"kind"`
	Name          string `json:"name"`
	UsedBytes     int64  `json:"used_bytes"`
	LimitBytes    int64  `json:"limit_bytes"`
	HeadroomBytes int64  `json:"headroom_bytes"`
	Level         string `json:"level"`
}

// Record is a session on the shelf.
type Record struct {
	ID         string    `json:"id"`
	Agent      string    `json:"agent"`
	State      string    `json:"state"`
	Trigger    string    `json:"trigger"`
	Pane       string    `json:"pane"`
	Dir        string    `json:"dir"`
	Title      string    `json:"title"`
	Resume     string    `json:"resume"`
	ParkedAt   time.Time `json:"parked_at"`
	FreedBytes int64     `json:"freed_bytes"`
	Warning    string    `json:"warning"`
}

// Reaper runs reaper to its end.
func (l *Lab) Reaper(args ...string) Result {
	l.t.Helper()
	return l.StartReaper(args...).Wait()
}

// StartReaper starts reaper and does not wait.
func (l *Lab) StartReaper(args ...string) *Process {
	l.t.Helper()
	return l.Start(l.Command("reaper", args...))
}

// Daemon starts reaper run, and waits until status says that it is running.
func (l *Lab) Daemon(args ...string) *Process {
	l.t.Helper()
	p := l.StartReaper(append([]string{"run"}, args...)...)
	l.Until("the daemon to start", func() bool {
		if !p.Running() {
			p.Wait().fail("the daemon ended at once")
		}
		return l.Status().Daemon.Running
	})
	return p
}

// List runs list --json, which must succeed.
func (l *Lab) List(args ...string) Report {
	l.t.Helper()
	return l.Reaper(append([]string{"list", "--json"}, args...)...).WantCode(0).Report()
}

// ParkNow runs park-now --json, which must print a report, whatever its exit code.
func (l *Lab) ParkNow(args ...string) Report {
	l.t.Helper()
	return l.Reaper(append([]string{"park-now", "--json"}, args...)...).Report()
}

// Status runs status --json, which must succeed.
func (l *Lab) Status() Status {
	l.t.Helper()
	return Decode[Status](l.Reaper("status", "--json").WantCode(0))
}

// Decode reads a program's standard output as JSON.
func Decode[V any](r Result) (v V) {
	r.lab.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), &v); err != nil {
		r.fail("exit code %d, and the output is not the JSON wanted: %v", r.Code, err)
	}
	return v
}

// Report reads the output of list --json or park-now --json.
func (r Result) Report() Report {
	r.lab.t.Helper()
	report := Decode[Report](r)
	report.Result = r
	return report
}

// Of returns the agent's session, which must be in the report.
func (r Report) Of(a *Agent) Listed {
	r.lab.t.Helper()
	i := slices.IndexFunc(r.Sessions, func(s Listed) bool { return s.PID == a.PID })
	if i < 0 {
		r.fail("the agent in pane %s (pid %d) is not listed", a.ID, a.PID)
	}
	return r.Sessions[i]
}

// WantParked fails unless the pass parked the agent, and its pane shows that.
func (r Report) WantParked(a *Agent) Listed {
	r.lab.t.Helper()
	s := r.Of(a)
	if s.Result != "parked" {
		r.fail("pane %s: result %q with reasons %v, want parked", a.ID, s.Result, s.Skip)
	}
	a.WaitParked()
	return s
}

// WantSkipped fails unless the agent is still running, and code is among the reasons.
func (r Report) WantSkipped(a *Agent, code string) Listed {
	r.lab.t.Helper()
	s := r.Of(a)
	if !a.Alive() || !slices.ContainsFunc(s.Skip, func(skip Skip) bool { return skip.Code == code }) {
		r.fail("pane %s: alive %v with reasons %v, want it left running for %s", a.ID, a.Alive(), s.Skip, code)
	}
	return s
}

// Of returns the agent's record, which is the zero value if there is none.
func (s Status) Of(a *Agent) Record {
	if i := slices.IndexFunc(s.Parked, func(r Record) bool { return r.ID == a.SessionID }); i >= 0 {
		return s.Parked[i]
	}
	return Record{}
}

// WaitRecord waits until status shows the agent in a state, such as "parked".
func (a *Agent) WaitRecord(state string) (record Record) {
	a.lab.t.Helper()
	a.Until("a record in the state "+state, func() bool {
		record = a.lab.Status().Of(a)
		return record.State == state
	})
	return record
}
