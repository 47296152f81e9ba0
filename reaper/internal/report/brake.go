package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/reaper/reaper/reaper/internal/brake"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// checkBrake says how a growing command would be paused in each pane.
func checkBrake(w *world.World, v *survey.Survey) (findings []Finding) {
	const check = "brake"
	if w.Settings.Pressure.Brake == 0 {
		return []Finding{{check, Healthy, "off", ""}}
	}
	targets := map[string][]string{}
	for _, socket := range slices.Sorted(maps.Keys(v.Machine.Servers)) {
		for _, pane := range brake.PanesOf(v.Machine.Servers[socket].Panes) {
			how := "opted out"
			if !pane.OptsOut {
				how = "by " + string(brake.MethodFor(w.Growers, v.Machine.Table, pane))
			}
			if how == "by "+string(brake.Signals) {
				how += ", which cannot pause a lone process typed at a prompt"
			}
			targets[how] = append(targets[how], pane.Target)
		}
	}
	for _, how := range slices.Sorted(maps.Keys(targets)) {
		findings = append(findings, Finding{check, Healthy, how + ": " + strings.Join(targets[how], ", "), ""})
	}
	return findings
}
