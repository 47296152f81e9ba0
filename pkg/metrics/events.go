package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/reaper/reaper/pkg/shelf"
)

var (
	triggers = []shelf.Trigger{shelf.Pressure, shelf.Schedule, shelf.Manual, shelf.Self}
	results  = []shelf.Result{shelf.ResultParked, shelf.ResultClosed, shelf.ResultSkipped, shelf.ResultFailed}
)

// events is the counters that the attempt log drives.
type events struct {
	parks, freed, resumes    *prometheus.CounterVec
	parkDuration, timeParked *prometheus.HistogramVec
	refusals                 prometheus.Counter
	orphans, orphanBytes     prometheus.Counter
}

func newEvents(register promauto.Factory) events {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	byTrigger := []string{"trigger"}
	e := events{
		parks: register.NewCounterVec(prometheus.CounterOpts{
			Name: "reaper_parks_total", Help: "Attempts to park a session, by the daemon or by hand.",
		}, []string{"trigger", "result"}),
		freed: register.NewCounterVec(prometheus.CounterOpts{
			Name: "reaper_freed_bytes_total", Help: "Memory that parked and closed sessions held.",
		}, byTrigger),
		resumes: register.NewCounterVec(prometheus.CounterOpts{
			Name: "reaper_resumes_total", Help: "Parked sessions that came back, by what had parked them.",
		}, byTrigger),
		parkDuration: register.NewHistogramVec(prometheus.HistogramOpts{
			Name: "reaper_park_duration_seconds", Help: "How long it took to park or close a session.",
			Buckets: []float64{0.25, 0.5, 1, 2, 4, 8, 15, 30, 60},
		}, byTrigger),
		timeParked: register.NewHistogramVec(prometheus.HistogramOpts{
			Name: "reaper_time_parked_seconds", Help: "How long a resumed session had been parked. A short time marks an unwanted park.",
			Buckets: []float64{minute, 10 * minute, hour, 6 * hour, day, 7 * day},
		}, byTrigger),
		refusals: register.NewCounter(prometheus.CounterOpts{
			Name: "reaper_gate_refusals_total", Help: "Commands turned away for lack of memory.",
		}),
		orphans: register.NewCounter(prometheus.CounterOpts{
			Name: "reaper_orphans_ended_total", Help: "Orphans that were ended, by the daemon or by hand.",
		}),
		orphanBytes: register.NewCounter(prometheus.CounterOpts{
			Name: "reaper_orphan_freed_bytes_total", Help: "Memory that ended orphans held.",
		}),
	}
	// increase() cannot see the first step of a series that begins at 1.
	for _, trigger := range triggers {
		for _, result := range results {
			e.parks.WithLabelValues(string(trigger), string(result))
		}
		e.freed.WithLabelValues(string(trigger))
		e.resumes.WithLabelValues(string(trigger))
		e.parkDuration.WithLabelValues(string(trigger))
		e.timeParked.WithLabelValues(string(trigger))
	}
	return e
}

// Observe counts one line of the attempt log. The line may come from another
// release or a stepped clock, so its names and numbers are not taken on trust.
func (m *Metrics) Observe(event shelf.Event) {
	trigger, seconds := knownLabel(event.Trigger, triggers), max(event.Seconds, 0)
	switch event.Kind {
	case shelf.EventPark:
		m.events.parks.WithLabelValues(trigger, knownLabel(event.Result, results)).Inc()
		if event.Result == shelf.ResultParked || event.Result == shelf.ResultClosed {
			m.events.freed.WithLabelValues(trigger).Add(float64(max(event.Freed, 0)))
			m.events.parkDuration.WithLabelValues(trigger).Observe(seconds)
		}
	case shelf.EventResume:
		m.events.resumes.WithLabelValues(trigger).Inc()
		m.events.timeParked.WithLabelValues(trigger).Observe(seconds)
	case shelf.EventRefusal:
		m.events.refusals.Inc()
	case shelf.EventOrphan:
		m.events.orphans.Inc()
		m.events.orphanBytes.Add(float64(max(event.Freed, 0)))
	}
}

func knownLabel[T ~string](value T, known []T) string {
	if slices.Contains(known, value) {
		return string(value)
	}
	return "unknown"
}
