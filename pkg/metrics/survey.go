package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/reaper/reaper/pkg/agent"
)

// Survey is what one look at the sessions found.
type Survey struct {
	At       time.Time
	Took     time.Duration
	Sessions []Session
	// Parked has the agent's name once for each parked session.
	Parked []string
	// Agents are the known agents, which are reported even with no sessions.
	Agents []string
	// Unknown is, by agent, what its sessions have shown that reaper's tables lack.
	Unknown map[string][]agent.Unknown
}

// Session is one live session.
type Session struct {
	Agent  string
	Skips  agent.Skips
	Memory int64
}

// eligible is the verdict on a session that nothing keeps from being parked.
const eligible = "eligible"

func (s Session) verdict() string {
	if len(s.Skips) == 0 {
		return eligible
	}
	return string(s.Skips[0].Code)
}

var (
	sessionsDesc = prometheus.NewDesc("reaper_sessions",
		"Live sessions, by verdict: eligible, or the main reason to leave them running.", []string{"agent", "verdict"}, nil)
	sessionMemoryDesc = prometheus.NewDesc("reaper_session_memory_bytes",
		"Memory that the exit of these sessions would free.", []string{"agent", "verdict"}, nil)
	parkedDesc = prometheus.NewDesc("reaper_parked_sessions",
		"Sessions that are parked now.", []string{"agent"}, nil)
	unknownDesc = prometheus.NewDesc("reaper_unknown_items",
		"Distinct things that live sessions have shown, that reaper does not know, and that hold them back.", []string{"agent", "kind"}, nil)
	surveyDurationDesc = prometheus.NewDesc("reaper_survey_duration_seconds",
		"How long the last survey took.", nil, nil)
	lastSurveyDesc = prometheus.NewDesc("reaper_last_survey_timestamp_seconds",
		"When the last survey was made, or 0 before the first.", nil, nil)
)

// SetSurvey replaces the session figures.
func (m *Metrics) SetSurvey(survey Survey) {
	type tally struct{ count, memory int64 }
	live, parked := map[[2]string]tally{}, map[string]int{}
	for _, name := range survey.Agents {
		live[[2]string{validLabel(name), eligible}] = tally{}
		parked[validLabel(name)] = 0
	}
	for _, s := range survey.Sessions {
		labels := [2]string{validLabel(s.Agent), s.verdict()}
		live[labels] = tally{live[labels].count + 1, live[labels].memory + s.Memory}
	}
	for _, name := range survey.Parked {
		parked[validLabel(name)]++
	}

	var at float64
	if !survey.At.IsZero() {
		at = float64(survey.At.UnixMilli()) / 1000
	}
	gauges := []gauge{{lastSurveyDesc, at, nil}, {surveyDurationDesc, survey.Took.Seconds(), nil}}
	for labels, t := range live {
		gauges = append(gauges,
			gauge{sessionsDesc, float64(t.count), labels[:]},
			gauge{sessionMemoryDesc, float64(t.memory), labels[:]})
	}
	for name, count := range parked {
		gauges = append(gauges, gauge{parkedDesc, float64(count), []string{name}})
	}
	gauges = append(gauges, unknownGauges(survey)...)
	m.survey.gauges.Store(&gauges)
}

// unknownGauges has no label for an item's name, of which there is no end.
func unknownGauges(survey Survey) (gauges []gauge) {
	for _, name := range survey.Agents {
		for _, kind := range []agent.UnknownKind{agent.UnknownTool, agent.UnknownEntry, agent.UnknownFooter} {
			items := map[string]bool{}
			for _, item := range survey.Unknown[name] {
				if item.Kind == kind {
					items[item.Name] = true
				}
			}
			gauges = append(gauges, gauge{unknownDesc, float64(len(items)), []string{validLabel(name), string(kind)}})
		}
	}
	return gauges
}
