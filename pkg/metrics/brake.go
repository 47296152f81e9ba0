package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type brake struct {
	on                       prometheus.Gauge
	pauses, seconds, resorts prometheus.Counter
}

func newBrake(register promauto.Factory) brake {
	return brake{
		on: register.NewGauge(prometheus.GaugeOpts{
			Name: "reaper_brake_on", Help: "1 while growing processes are paused.",
		}),
		pauses: register.NewCounter(prometheus.CounterOpts{
			Name: "reaper_brakes_total", Help: "Pauses of growing processes that have ended.",
		}),
		seconds: register.NewCounter(prometheus.CounterOpts{
			Name: "reaper_brake_seconds_total", Help: "How long those pauses lasted.",
		}),
		resorts: register.NewCounter(prometheus.CounterOpts{
			Name: "reaper_last_resorts_total", Help: "Growing commands that reaper ended, since parking could not make room.",
		}),
	}
}

// BrakeOn records that a pause has begun.
func (m *Metrics) BrakeOn() { m.brake.on.Set(1) }

// BrakeOff records that the pause has ended.
func (m *Metrics) BrakeOff(lasted time.Duration) {
	m.brake.on.Set(0)
	m.brake.pauses.Inc()
	m.brake.seconds.Add(max(lasted, 0).Seconds())
}

// LastResort records that a growing command was ended.
func (m *Metrics) LastResort() { m.brake.resorts.Inc() }
