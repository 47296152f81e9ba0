package metrics

import (
	"cmp"
	"regexp"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/reaper/reaper/pressure"
)

var (
	usedDesc          = scopeDesc("reaper_memory_used_bytes", "Memory in use in the scope.")
	limitDesc         = scopeDesc("reaper_memory_limit_bytes", "The scope's cap, RAM or budget.")
	headroomDesc      = scopeDesc("reaper_memory_headroom_bytes", "Limit less use. Negative past a soft limit.")
	parkThresholdDesc = scopeDesc("reaper_memory_park_threshold_bytes", "The headroom below which sessions are parked.")
	levelDesc         = scopeDesc("reaper_pressure_level", "0 ok, 1 low (below the parking line), 2 critical (below the refusal line).")
)

func scopeDesc(name, help string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, []string{"kind", "scope"}, nil)
}

// SetScopes replaces the memory readings. Of scopes whose names differ only in
// a generated id, the shortest of memory stands for all.
func (m *Metrics) SetScopes(scopes []pressure.Scope) {
	shortest := make(map[[2]string]pressure.Scope, len(scopes))
	for _, s := range scopes {
		labels := [2]string{string(s.Kind), scopeLabel(s.Name)}
		other, seen := shortest[labels]
		if !seen || cmp.Or(cmp.Compare(other.Level, s.Level), cmp.Compare(s.Headroom(), other.Headroom())) < 0 {
			shortest[labels] = s
		}
	}
	gauges := make([]gauge, 0, len(shortest)*len(m.scopes.descs))
	for labels, s := range shortest {
		gauges = append(gauges, gauge{levelDesc, float64(s.Level), labels[:]})
		if s.Sized {
			gauges = append(gauges,
				gauge{usedDesc, float64(s.Used), labels[:]},
				gauge{limitDesc, float64(s.Limit), labels[:]},
				gauge{headroomDesc, float64(s.Headroom()), labels[:]},
				gauge{parkThresholdDesc, float64(s.ParkBelow), labels[:]})
		}
	}
	m.scopes.gauges.Store(&gauges)
}

var (
	// randomID is a UUID, as in tmux-spawn-UUID.scope, or a container's id.
	randomID = regexp.MustCompile(`[0-9a-f]{8}([-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|[0-9a-f]{32,}`)
	// numberedUnit is what logind, systemd-run and desktops name by a counter or a pid.
	numberedUnit = regexp.MustCompile(`/(session-|run-|app-[^/]+-)[cpru]?\d+(?:-i\d+)?\.(scope|service)\b`)
)

// scopeLabel puts * for the ids in a cgroup's path, each of which would start
// new series that nothing ever continues.
func scopeLabel(name string) string {
	return numberedUnit.ReplaceAllString(randomID.ReplaceAllString(validLabel(name), "*"), "/$1*.$2")
}
