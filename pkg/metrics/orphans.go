package metrics

import "github.com/prometheus/client_golang/prometheus"

// Orphan is one process that a dead session left running.
type Orphan struct {
	Kind   string
	Memory int64
}

var (
	orphansDesc = prometheus.NewDesc("reaper_orphans",
		"Processes that dead sessions left running.", []string{"kind"}, nil)
	orphanMemoryDesc = prometheus.NewDesc("reaper_orphan_memory_bytes",
		"Memory that the exit of these processes would free.", []string{"kind"}, nil)
)

// SetOrphans replaces the orphan figures.
func (m *Metrics) SetOrphans(orphans []Orphan) {
	var gauges []gauge
	for _, kind := range []string{"helper", "job", "agent"} {
		var count, memory int64
		for _, o := range orphans {
			if o.Kind == kind {
				count, memory = count+1, memory+o.Memory
			}
		}
		gauges = append(gauges, gauge{orphansDesc, float64(count), []string{kind}}, gauge{orphanMemoryDesc, float64(memory), []string{kind}})
	}
	m.orphans.gauges.Store(&gauges)
}
