package reaper

import (
	"time"

	"github.com/reaper/reaper/reaper/internal/model"
)

// Never is the idle time of a rule that is turned off.
const Never = model.Never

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
type ClosePolicy model.ClosePolicy

// The close policies.
const (
	CloseAuto   = ClosePolicy(model.CloseAuto) // only where Drover is installed and agrees
	CloseAlways = ClosePolicy(model.CloseAlways)
	CloseNever  = ClosePolicy(model.CloseNever)
)

type (
	// PressureSettings govern parking for memory.
	PressureSettings model.PressureSettings
	// SurveySettings govern how sessions are found and judged.
	SurveySettings model.SurveySettings
	// ShelfSettings govern sessions that are put away on purpose.
	ShelfSettings model.ShelfSettings
	// AgentSettings are the choices for one agent, with every default filled in.
	AgentSettings model.AgentSettings
)

func (s Settings) core() model.Settings {
	agents := map[string]model.AgentSettings{}
	for name, choices := range s.Agents {
		agents[name] = model.AgentSettings(choices)
	}
	return model.Settings{
		Schedule: model.ScheduleSettings{
			Idle: s.Schedule.Idle, Every: s.Schedule.Every, CloseFinished: model.ClosePolicy(s.Schedule.CloseFinished), Owners: s.Schedule.Owners,
		},
		Pressure: model.PressureSettings(s.Pressure), Survey: model.SurveySettings(s.Survey), Shelf: model.ShelfSettings(s.Shelf),
		Orphans: s.Orphans, Agents: agents, Guessed: s.Guessed,
	}
}
