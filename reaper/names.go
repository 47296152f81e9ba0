package reaper

import (
	"github.com/reaper/reaper/reaper/internal/cards"
	"github.com/reaper/reaper/reaper/internal/daemon"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/park"
	"github.com/reaper/reaper/reaper/internal/report"
	"github.com/reaper/reaper/reaper/internal/resume"
	"github.com/reaper/reaper/reaper/internal/shelve"
	"github.com/reaper/reaper/reaper/internal/survey"
)

// The user's choices. docs/settings.md describes each, and gives its default.
type (
	// Settings are all of them.
	Settings = model.Settings
	// ScheduleSettings govern parking by idle time alone.
	ScheduleSettings = model.ScheduleSettings
	// PressureSettings govern parking for memory.
	PressureSettings = model.PressureSettings
	// SurveySettings govern how sessions are found and judged.
	SurveySettings = model.SurveySettings
	// ShelfSettings govern sessions that are put away on purpose.
	ShelfSettings = model.ShelfSettings
	// AgentSettings are the choices for one agent, with every default filled in.
	AgentSettings = model.AgentSettings
	// ClosePolicy says when a finished session's window is closed instead of parked.
	ClosePolicy = model.ClosePolicy
)

// Never is the idle time of a rule that is turned off.
const Never = model.Never

// The close policies.
const (
	CloseAuto   = model.CloseAuto // only where Drover is installed and agrees
	CloseAlways = model.CloseAlways
	CloseNever  = model.CloseNever
)

// What a caller asks for.
type (
	// Request shapes a pass.
	Request = model.Request
	// ShelveOptions say how a session is put away.
	ShelveOptions = model.ShelveOptions
	// ResumeOptions say how a session is brought back.
	ResumeOptions = model.ResumeOptions
	// DaemonOptions connect the daemon to whatever runs it.
	DaemonOptions = daemon.DaemonOptions
	// Supervisor is told how the daemon is doing.
	Supervisor = daemon.Supervisor
	// Depth says how much of a card a model writes again.
	Depth = cards.Depth
)

// The depths.
const (
	NewTurns    = cards.NewTurns    // brings the summary up to date, and makes no call if it is
	PreviewOnly = cards.PreviewOnly // makes the preview again from the summary
	Everything  = cards.Everything  // writes the summary again from the whole conversation
	NoModel     = cards.NoModel     // renews only what costs nothing
)

// Here is the query that names the session in the tmux pane that this process runs in.
const Here = survey.Here

// Eligible is the Verdict of the Holding that a shortage would free.
const Eligible = model.Eligible

// MaxMessage is the most bytes that Send takes.
const MaxMessage = resume.MaxMessage

// What a caller is told.
type (
	// Report is what a pass did, or would do.
	Report = model.Report
	// Session is a live session and the decision on it.
	Session = model.Session
	// Action is what a pass means to do with a session.
	Action = model.Action
	// Parked is a session on the shelf.
	Parked = model.Parked
	// Entry is a parked session with its card.
	Entry = model.Entry
	// Holding is the memory that is held for one reason.
	Holding = model.Holding
	// Account is all the memory that agents hold.
	Account = model.Account
	// Status is how the machine, the daemon and the shelf stand.
	Status = report.Status
	// DaemonStatus is the daemon's health.
	DaemonStatus = report.DaemonStatus
	// Finding is one check of "reaper doctor".
	Finding = report.Finding
	// Health is the result of one check.
	Health = report.Health
	// Explanation says why a session is running, or why it is not.
	Explanation = report.Explanation
	// Reason is one thing that keeps a session from being parked.
	Reason = report.Reason
	// Savings is what reaper did over some time.
	Savings = report.Savings
	// Name is the ways to name one session.
	Name = report.Name
	// ShelvePlan is what Shelve would do.
	ShelvePlan = shelve.Plan
	// Imported is what Import did.
	Imported = shelve.Imported
)

// The actions.
const (
	ActionPark  = model.ActionPark
	ActionClose = model.ActionClose
	ActionSkip  = model.ActionSkip
)

// The results of a check. Broken means that parking cannot work.
const (
	Healthy = report.Healthy
	Warning = report.Warning
	Broken  = report.Broken
)

var (
	// ErrRunning means that another daemon has the same state folder.
	ErrRunning = daemon.ErrRunning
	// ErrNoRoom means that memory is too short to start an agent.
	ErrNoRoom = park.ErrNoRoom
	// ErrNotHere means that Here names no session.
	ErrNotHere = survey.ErrNotHere
	// ErrAwake means that a session needs no waking.
	ErrAwake = resume.ErrAwake
)
