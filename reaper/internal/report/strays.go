package report

import (
	"fmt"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/reaper/internal/survey"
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
		if s.Limit == 0 {
			fix += "; pressure.session_limit has the daemon do so"
		}
		findings = append(findings, Finding{"growth", Warning, detail, fix})
	}
	return findings
}
