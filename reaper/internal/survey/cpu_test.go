package survey

import (
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
)

// judged returns the objection to a session whose tree has used cpu by the time at.
func judged(s *model.Live, at time.Time, cpu time.Duration) agent.Code {
	s.Skips = nil
	if judgeCPU(s, shelf.Sample{At: at, CPU: cpu}, 2*time.Second, time.Minute); len(s.Skips) > 0 {
		return s.Skips[0].Code
	}
	return ""
}

func TestJudgeCPU(t *testing.T) {
	const ms, s = time.Millisecond, time.Second
	type survey struct {
		at, cpu time.Duration
		want    agent.Code
	}
	for name, surveys := range map[string][]survey{
		"a second is the shortest window":    {{900 * ms, 0, agent.FirstSight}, {s, 0, ""}},
		"the mark is 2 s a minute":           {{60 * s, 2 * s, ""}, {120 * s, 4010 * ms, agent.CPU}, {180 * s, 4100 * ms, ""}},
		"a longer window is prorated":        {{180 * s, 6 * s, ""}, {360 * s, 13 * s, agent.CPU}},
		"so is a shorter one":                {{30 * s, s, ""}, {33 * s, 1200 * ms, agent.CPU}},
		"but 150 ms are always allowed":      {{s, 150 * ms, ""}, {2 * s, 160 * ms, agent.CPU}},
		"early surveys keep the baseline":    {{5 * s, 5 * s, agent.CPU}, {20 * s, 5 * s, agent.CPU}, {60 * s, 5 * s, agent.CPU}, {120 * s, 5 * s, ""}},
		"a second look uses the same window": {{60 * s, 5 * s, agent.CPU}, {60*s + 100*ms, 5 * s, agent.CPU}},
		"a child takes its time along":       {{60 * s, 9 * s, agent.CPU}, {120 * s, s, ""}, {180 * s, 4 * s, agent.CPU}},
		"the clock has been set back":        {{-time.Hour, 0, agent.FirstSight}},
	} {
		t.Run(name, func(t *testing.T) {
			start, session := time.Now().Round(0), &model.Live{}
			for _, v := range append([]survey{{0, 0, agent.FirstSight}}, surveys...) {
				if got := judged(session, start.Add(v.at), v.cpu); got != v.want {
					t.Fatalf("with %v used at %v: %q, want %q", v.cpu, v.at, got, v.want)
				}
			}
		})
	}
}
