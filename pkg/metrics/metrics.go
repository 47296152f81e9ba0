// Package metrics tells Prometheus what the daemon sees and does. The daemon
// hands over each reading as it makes it, so a scrape measures no session and
// waits on nothing. Every method is safe for concurrent use.
package metrics

import (
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics is one daemon's metrics.
type Metrics struct {
	registry *prometheus.Registry
	events   events
	brake    brake
	scopes   latest
	survey   latest
	account  latest
	paused   prometheus.Gauge
	oomKills atomic.Uint64
}

// New returns the metrics of a daemon that has yet to see anything.
func New(version string) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	register := promauto.With(m.registry)
	m.events, m.brake = newEvents(register), newBrake(register)
	m.scopes.descs = []*prometheus.Desc{usedDesc, limitDesc, headroomDesc, parkThresholdDesc, levelDesc}
	m.survey.descs = []*prometheus.Desc{sessionsDesc, sessionMemoryDesc, parkedDesc, unknownDesc, surveyDurationDesc, lastSurveyDesc}
	m.account.descs = []*prometheus.Desc{agentMemoryDesc, orphansDesc, orphanMemoryDesc}
	m.SetSurvey(Survey{})
	m.SetAccount(Account{})
	m.paused = register.NewGauge(prometheus.GaugeOpts{
		Name: "reaper_paused", Help: "1 while automatic parking is paused.",
	})
	register.NewCounterFunc(prometheus.CounterOpts{
		Name: "reaper_oom_kills_total", Help: "Processes that the kernel killed for want of memory, anywhere on the machine.",
	}, func() float64 { return float64(m.oomKills.Load()) })
	register.NewGauge(prometheus.GaugeOpts{
		Name: "reaper_build_info", Help: "Always 1. The labels name the build.",
		ConstLabels: prometheus.Labels{"version": validLabel(version), "goversion": runtime.Version()},
	}).Set(1)
	m.registry.MustRegister(&m.scopes, &m.survey, &m.account, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// SetPaused records whether automatic parking is paused.
func (m *Metrics) SetPaused(paused bool) {
	if paused {
		m.paused.Set(1)
	} else {
		m.paused.Set(0)
	}
}

// SetOOMKills records the kernel's kills since the daemon started.
func (m *Metrics) SetOOMKills(kills uint64) { m.oomKills.Store(kills) }

// Serve answers GET /metrics on listener in the background. stop closes the
// listener and every connection, and returns once the port is free.
func (m *Metrics) Serve(listener net.Listener) (stop func()) {
	mux := http.NewServeMux()
	// A scrape is some tens of kilobytes, and a gzip writer holds about a megabyte.
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true}))
	server := &http.Server{
		Handler:        mux,
		ReadTimeout:    5 * time.Second,
		WriteTimeout:   10 * time.Second,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 16 << 10,
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = server.Serve(listener) // parking goes on without it, and Prometheus reports the loss
	}()
	return func() {
		_ = server.Close()
		<-done
	}
}

// latest is a collector of gauges that are replaced all together, so that a
// scrape sees one whole reading and a series that is gone is not repeated.
type latest struct {
	descs  []*prometheus.Desc
	gauges atomic.Pointer[[]gauge]
}

type gauge struct {
	desc   *prometheus.Desc
	value  float64
	labels []string
}

func (l *latest) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range l.descs {
		out <- desc
	}
}

func (l *latest) Collect(out chan<- prometheus.Metric) {
	if gauges := l.gauges.Load(); gauges != nil {
		for _, g := range *gauges {
			out <- prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, g.value, g.labels...)
		}
	}
}

// validLabel makes text fit to be a label's value, which must be UTF-8.
func validLabel(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
