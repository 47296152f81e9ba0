package model

import (
	"math"
	"time"

	"github.com/reaper/reaper/pressure"
)

// Never is the idle time of a rule that is turned off.
const Never = time.Duration(math.MaxInt64)

// Settings are the user's choices. docs/settings.md describes each, and gives its default.
type Settings struct {
	Schedule ScheduleSettings
	Pressure PressureSettings
	Survey   SurveySettings
	Orphans  OrphanSettings
	Shelf    ShelfSettings
	// Agents has an entry for every agent, by name.
	Agents map[string]AgentSettings
	// Guessed is set if the user's own could not all be read. The gate then neither
	// parks nor refuses.
	Guessed bool
}

// ScheduleSettings govern parking by idle time alone.
type ScheduleSettings struct {
	Idle          time.Duration // or Never
	Every         time.Duration
	CloseFinished ClosePolicy
	// Owners are names that, in a final reply, mean that someone is being addressed.
	Owners []string
}

// ClosePolicy says when a finished session's window is closed instead of parked.
type ClosePolicy string

// The close policies.
const (
	CloseAuto   ClosePolicy = "auto" // only where Drover is installed and agrees
	CloseAlways ClosePolicy = "always"
	CloseNever  ClosePolicy = "never"
)

// PressureSettings govern parking for memory.
type PressureSettings struct {
	pressure.Settings
	Idle     time.Duration
	HostIdle time.Duration // for the host while it is low, not critical
	// SessionLimit, if it is set, is the most that one session at rest may hold.
	SessionLimit pressure.Line
	// Brake is the longest that growing commands are paused at a stretch, or 0 for never.
	Brake      time.Duration
	LastResort LastResort
}

// LastResort says what becomes of a growing command that parking cannot make room for.
type LastResort string

// The last resorts.
const (
	LastResortOff LastResort = "off" // it is left to the kernel
	LastResortEnd LastResort = "end"
)

// SurveySettings govern how sessions are found and judged.
type SurveySettings struct {
	Every time.Duration
	// TmuxSockets, unless empty, are the only servers that are seen or touched.
	TmuxSockets []string
	// Helpers name more children that are not work; see agent.Input.
	Helpers []string
}

// OrphanSettings govern what dead sessions leave running.
type OrphanSettings struct {
	// Grace is how long a helper may outlive its session, or 0 for ever.
	Grace time.Duration
}

// ShelfSettings govern sessions that are put away on purpose.
type ShelfSettings struct {
	// Clean names the directories that can be rebuilt.
	Clean        []string
	SummaryModel string
	// Archive is how long the record of a resumed or dropped session is kept.
	Archive time.Duration
}

// AgentSettings are the choices for one agent, with every default filled in.
type AgentSettings struct {
	Park bool
	// Idle, unless it is Never, parks the agent's sessions after that long,
	// whatever the pressure and without waiting for the schedule.
	Idle time.Duration
	// CPUQuiet is the most CPU time per minute that a quiet session uses.
	CPUQuiet time.Duration
	// Launcher, unless it is "", is the command that resumes its sessions in place of its program.
	Launcher string
}
