//go:build monitoring

// Package monitoring has a real Prometheus scrape real daemons, and runs the dashboard's queries on it.
package monitoring

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// host is one machine of the fleet: a daemon, a session that it will park, and one that it must not.
type host struct {
	*lab.Lab
	daemon *lab.Process
	idle   *lab.Agent
}

// newHost starts its daemon paused, since Prometheus sees no increase in what was counted before its first scrape.
func newHost(t *testing.T, settings map[string]string) host {
	t.Helper()
	l := lab.New(t)
	l.Set("metrics.listen", "127.0.0.1:0")
	l.Set("survey.every", "1s")
	l.Set("survey.cpu_quiet", "60s")
	for key, value := range settings {
		l.Set(key, value)
	}
	l.Claude(lab.Launch{State: lab.Draft})
	idle := l.Claude(lab.Launch{})
	l.Reaper("auto", "off").WantCode(0)
	return host{l, l.Daemon(), idle}
}

func TestStandinFleetFillsTheDashboard(t *testing.T) {
	short := newHost(t, map[string]string{"pressure.budget": "1MiB", "pressure.idle": "1s"})
	roomy := newHost(t, map[string]string{"pressure.source": "host", "schedule.idle": "1s", "schedule.every": "1s"})
	hosts := []host{short, roomy}
	p := startPrometheus(t, lab.New(t), short.daemon.ServedAt(), roomy.daemon.ServedAt())
	p.waitFor(`sum(reaper_paused)`, 2)

	for _, h := range hosts {
		h.Reaper("auto", "on").WantCode(0)
	}
	p.waitFor(`sum(reaper_parked_sessions)`, 2)
	p.waitFor(`sum(reaper_parks_total{trigger="pressure", result="parked"})`, 1)
	p.waitFor(`sum(reaper_parks_total{trigger="schedule", result="parked"})`, 1)
	p.waitFor(`sum(reaper_sessions{verdict="draft"})`, 2)

	roomy.Reaper("auto", "off").WantCode(0)
	roomy.idle.Resume()
	p.waitFor(`sum(reaper_resumes_total)`, 1)

	// Nothing failed, grew, died or was refused, and nothing here decides whether the kernel kills.
	mayBeZero := []string{"Failed parks", "OOM kills", "Commands refused", "Time paused by the brake", "Ended as the last resort", "Orphans", "Freed from orphans"}
	for _, panel := range dashboardPanels(t) {
		for _, target := range panel.Targets {
			for _, instance := range []string{".*", short.daemon.ServedAt(), roomy.daemon.ServedAt()} {
				variables := strings.NewReplacer("$instance", instance, "$__range", "1h", "$__interval", "5m")
				values := p.query(variables.Replace(target.Expr))
				switch {
				case len(values) == 0 || slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }):
					t.Errorf("%q gives %v for the instance %s", panel.Title, values, instance)
				case instance == ".*" && !slices.Contains(mayBeZero, panel.Title) && slices.Max(values) == 0 && slices.Min(values) == 0:
					t.Errorf("%q shows nothing of what happened: %v", panel.Title, values)
				}
			}
		}
	}

	for _, h := range hosts {
		if said := h.RunWithInput(h.daemon.Exposition(), program(t, "promtool"), "check", "metrics"); said.Code != 0 {
			t.Errorf("promtool check metrics: %s%s", said.Stdout, said.Stderr)
		}
	}

	roomy.daemon.Stop().WantCode(0)
	p.waitFor(fmt.Sprintf(`count(ALERTS{alertname="ReaperDown", instance=%q})`, roomy.daemon.ServedAt()), 1)
}

type panel struct {
	Title   string
	Targets []struct{ Expr string }
}

func dashboardPanels(t *testing.T) []panel {
	t.Helper()
	data, err := os.ReadFile(contrib + "/grafana/reaper.json")
	if err != nil {
		t.Fatal(err)
	}
	var board struct{ Panels []panel }
	if err := json.Unmarshal(data, &board); err != nil || len(board.Panels) == 0 {
		t.Fatalf("%d panels, error %v", len(board.Panels), err)
	}
	return board.Panels
}
