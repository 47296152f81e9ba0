package metrics

import (
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
)

var budget = pressure.Scope{Kind: pressure.Budget, Name: "budget", Sized: true, Used: 120, Limit: 100, Level: pressure.Low}

// quiet is the least that a running daemon reports: one scope and no sessions.
func quiet() *Metrics {
	m := New("1.2.3")
	m.SetScopes([]pressure.Scope{budget})
	m.SetSurvey(Survey{At: time.Unix(1000, 0), Agents: []string{"claude"}})
	return m
}

func serve(t *testing.T, m *Metrics) (address string, stop func()) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	stop = m.Serve(listener)
	t.Cleanup(stop)
	return listener.Addr().String(), stop
}

func scrape(t *testing.T, m *Metrics) string {
	t.Helper()
	address, _ := serve(t, m)
	response, err := http.Get("http://" + address + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("scrape: %s, %v\n%s", response.Status, err, body)
	}
	return string(body)
}

// expect checks that some line of a scrape starts with each sample, and that
// none starts with one marked "!".
func expect(t *testing.T, m *Metrics, samples ...string) {
	t.Helper()
	text := scrape(t, m)
	for _, sample := range samples {
		prefix, absent := strings.CutPrefix(sample, "!")
		if !absent {
			prefix += "\n"
		}
		if strings.Contains(text, "\n"+prefix) == absent {
			t.Errorf("want %s", sample)
		}
	}
	if t.Failed() {
		t.Log(text)
	}
}

func TestLint(t *testing.T) {
	if problems, err := testutil.GatherAndLint(quiet().registry); err != nil || len(problems) > 0 {
		t.Errorf("problems %v, error %v", problems, err)
	}
}

func TestCountersStartAtZero(t *testing.T) {
	expect(t, New("dev\xff"),
		`reaper_parks_total{result="failed",trigger="self"} 0`,
		`reaper_freed_bytes_total{trigger="pressure"} 0`,
		`reaper_resumes_total{trigger="schedule"} 0`,
		`reaper_park_duration_seconds_count{trigger="manual"} 0`,
		`reaper_time_parked_seconds_count{trigger="manual"} 0`,
		`reaper_gate_refusals_total 0`, `reaper_oom_kills_total 0`, `reaper_paused 0`,
		`reaper_last_survey_timestamp_seconds 0`)
}

func TestPausedAndKills(t *testing.T) {
	m := quiet()
	m.SetPaused(true)
	m.SetOOMKills(2)
	expect(t, m, `reaper_paused 1`, `reaper_oom_kills_total 2`)
	m.SetPaused(false)
	expect(t, m, `reaper_paused 0`)
}

func TestScopes(t *testing.T) {
	m := quiet()
	expect(t, m,
		`reaper_memory_used_bytes{kind="budget",scope="budget"} 120`,
		`reaper_memory_limit_bytes{kind="budget",scope="budget"} 100`,
		`reaper_memory_headroom_bytes{kind="budget",scope="budget"} -20`,
		`reaper_memory_park_threshold_bytes{kind="budget",scope="budget"} 0`,
		`reaper_pressure_level{kind="budget",scope="budget"} 1`)

	m.SetScopes([]pressure.Scope{{Kind: pressure.Host, Name: "host", Level: pressure.Critical}})
	expect(t, m, `reaper_pressure_level{kind="host",scope="host"} 2`, `!reaper_memory_`, `!reaper_pressure_level{kind="budget"`)
}

func TestScopesThatShareALabelShowTheShortest(t *testing.T) {
	cgroup := func(name string, used int64, level pressure.Level) pressure.Scope {
		return pressure.Scope{Kind: pressure.Cgroup, Name: name, Sized: true, Used: used, Limit: 100, Level: level}
	}
	m := quiet()
	m.SetScopes([]pressure.Scope{
		cgroup("/session-1.scope", 70, pressure.Low), cgroup("/session-2.scope", 80, pressure.Low),
		cgroup("/session-3.scope", 95, pressure.OK), // full of cache
		cgroup("/\"a\xff\n", 2, pressure.OK), cgroup("/\"a\xfe\n", 1, pressure.OK),
	})
	expect(t, m,
		`reaper_memory_used_bytes{kind="cgroup",scope="/session-*.scope"} 80`,
		`reaper_memory_used_bytes{kind="cgroup",scope="/\"a`+"\uFFFD"+`\n"} 2`)
}

func TestScopeLabel(t *testing.T) {
	const manager = "/user.slice/user-1000.slice/user@1000.service"
	for name, want := range map[string]string{
		manager + "/agents.slice": manager + "/agents.slice",
		"/ci-2.scope":             "/ci-2.scope",
		"/tmux-spawn-3dca2a62-0b1c-4d5e-8f90-123456789abc.scope": "/tmux-spawn-*.scope",
		"/docker/" + strings.Repeat("0f", 32):                    "/docker/*",
		"/run-p812-i1112.scope":                                  "/run-*.scope",
		"/run-u42.service/child":                                 "/run-*.service/child",
		"/session-c2.scope":                                      "/session-*.scope",
		"/app-gnome-kitty-4312.scope":                            "/app-gnome-kitty-*.scope",
	} {
		if got := scopeLabel(name); got != want {
			t.Errorf("scopeLabel(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestSurvey(t *testing.T) {
	var skips agent.Skips
	skips.Add(agent.Active, "just used")
	skips.Add(agent.Draft, "has a draft")
	m := quiet()
	m.SetSurvey(Survey{
		At: time.UnixMilli(2500), Took: 250 * time.Millisecond,
		Agents: []string{"claude", "codex"}, Parked: []string{"claude", "claude"},
		Sessions: []Session{{"claude", nil, 5}, {"claude", skips, 10}, {"claude", skips, 20}},
	})
	expect(t, m,
		`reaper_sessions{agent="claude",verdict="eligible"} 1`,
		`reaper_sessions{agent="claude",verdict="draft"} 2`,
		`reaper_session_memory_bytes{agent="claude",verdict="draft"} 30`,
		`reaper_sessions{agent="codex",verdict="eligible"} 0`,
		`reaper_parked_sessions{agent="claude"} 2`, `reaper_parked_sessions{agent="codex"} 0`,
		`reaper_last_survey_timestamp_seconds 2.5`, `reaper_survey_duration_seconds 0.25`)

	m.SetSurvey(Survey{Agents: []string{"claude"}})
	expect(t, m, `reaper_sessions{agent="claude",verdict="eligible"} 0`, `!reaper_sessions{agent="claude",verdict="draft"}`)
}

func TestObserve(t *testing.T) {
	m := quiet()
	for _, event := range []shelf.Event{
		{Kind: shelf.EventPark, Trigger: shelf.Pressure, Result: shelf.ResultParked, Freed: 100, Seconds: 1},
		{Kind: shelf.EventPark, Trigger: shelf.Pressure, Result: shelf.ResultClosed, Freed: 50, Seconds: 2},
		{Kind: shelf.EventPark, Trigger: shelf.Pressure, Result: shelf.ResultFailed, Freed: 999, Seconds: 30},
		{Kind: shelf.EventPark, Trigger: "\xff", Result: shelf.ResultParked, Freed: -1, Seconds: -1},
		{Kind: shelf.EventResume, Trigger: shelf.Schedule, Seconds: 90},
		{Kind: shelf.EventRefusal},
		{Kind: shelf.EventPass, Trigger: shelf.Schedule},
	} {
		m.Observe(event)
	}
	expect(t, m,
		`reaper_parks_total{result="parked",trigger="pressure"} 1`,
		`reaper_parks_total{result="failed",trigger="pressure"} 1`,
		`reaper_parks_total{result="parked",trigger="unknown"} 1`,
		`!reaper_parks_total{result="unknown"`,
		`reaper_freed_bytes_total{trigger="pressure"} 150`,
		`reaper_freed_bytes_total{trigger="unknown"} 0`,
		`reaper_park_duration_seconds_sum{trigger="pressure"} 3`,
		`reaper_resumes_total{trigger="schedule"} 1`,
		`reaper_time_parked_seconds_bucket{trigger="schedule",le="60"} 0`,
		`reaper_time_parked_seconds_bucket{trigger="schedule",le="600"} 1`,
		`reaper_gate_refusals_total 1`)
}

func TestScrapeDuringUpdates(t *testing.T) {
	m := quiet()
	var updates sync.WaitGroup
	updates.Go(func() {
		for range 1000 {
			m.SetScopes([]pressure.Scope{budget})
			m.SetSurvey(Survey{Agents: []string{"claude"}})
		}
	})
	expect(t, m, `reaper_pressure_level{kind="budget",scope="budget"} 1`, `reaper_parked_sessions{agent="claude"} 0`)
	updates.Wait()
}

func TestStopFreesThePort(t *testing.T) {
	address, stop := serve(t, quiet())
	stop()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
}
