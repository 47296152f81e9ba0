package metrics

import "github.com/prometheus/client_golang/prometheus"

// Account is all the memory that agents hold, in bytes.
type Account struct {
	Parkable, Held, Background int64
	Orphans                    []Orphan
}

// Orphan is one process that a dead session left running.
type Orphan struct {
	Kind   string
	Memory int64
}

var (
	agentMemoryDesc = prometheus.NewDesc("reaper_agent_memory_bytes",
		"All memory that agents hold, by state: parkable, held, background or orphaned.", []string{"state"}, nil)
	orphansDesc = prometheus.NewDesc("reaper_orphans",
		"Processes that dead sessions left running.", []string{"kind"}, nil)
	orphanMemoryDesc = prometheus.NewDesc("reaper_orphan_memory_bytes",
		"Memory that the exit of these processes would free.", []string{"kind"}, nil)
)

// SetAccount replaces the account's figures.
func (m *Metrics) SetAccount(account Account) {
	var gauges []gauge
	var orphaned int64
	for _, kind := range []string{"helper", "job", "agent"} {
		var count, memory int64
		for _, o := range account.Orphans {
			if o.Kind == kind {
				count, memory = count+1, memory+o.Memory
			}
		}
		orphaned += memory
		gauges = append(gauges, gauge{orphansDesc, float64(count), []string{kind}}, gauge{orphanMemoryDesc, float64(memory), []string{kind}})
	}
	for state, memory := range map[string]int64{"parkable": account.Parkable, "held": account.Held, "background": account.Background, "orphaned": orphaned} {
		gauges = append(gauges, gauge{agentMemoryDesc, float64(memory), []string{state}})
	}
	m.account.gauges.Store(&gauges)
}
