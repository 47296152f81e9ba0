package report

import (
	"fmt"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/orphans"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// checkGrowth names each session that has kept growing while idle.
func checkGrowth(v *survey.Survey) (findings []Finding) {
	for _, s := range v.Sessions {
		if s.Grown == 0 {
			continue
		}
		detail := fmt.Sprintf("%s has grown by %s, to %s, in %s of doing nothing",
			s.Name(), units.Size(s.Grown), units.Size(s.Memory), units.Age(v.At.Sub(s.Growth.Since)))
		fix := fmt.Sprintf(`"reaper park-now --only %d" frees that, and it comes back as a new process`, s.Process.PID)
		if s.InBackground {
			fix = s.Advice
		} else if s.Limit == 0 {
			fix += "; pressure.session_limit has the daemon do so"
		}
		findings = append(findings, Finding{"growth", Warning, detail, fix})
	}
	return findings
}

func checkOrphans(w *world.World, v *survey.Survey) []Finding {
	found := orphans.In(w, v)
	if len(found) == 0 {
		return []Finding{{"orphans", Healthy, "none", ""}}
	}
	detail := fmt.Sprintf("dead sessions have left %s running, with %s", units.Count(len(found), "orphan"), units.Size(model.Reckon(nil, found).Orphaned))
	return []Finding{{"orphans", Warning, detail, "reaper orphans"}}
}
