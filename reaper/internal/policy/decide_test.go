package policy

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/reaper/reaper/internal/seeded"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
)

var decisionTime = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func usualRules() Rules {
	return Rules{Now: decisionTime, Automatic: true, Settings: model.Settings{
		Schedule: model.ScheduleSettings{Idle: 6 * time.Hour},
		Pressure: model.PressureSettings{Idle: 2 * time.Minute, HostIdle: 30 * time.Minute},
		Agents:   map[string]model.AgentSettings{"claude": {Idle: model.Never}, "eager": {Idle: 10 * time.Minute}},
	}}
}

// idleFor returns a session in the cgroup /cap, whose pid is its one-letter id.
func idleFor(id string, idle time.Duration, memory int64, changes ...func(*model.Live)) *model.Live {
	s := &model.Live{Agent: "claude"}
	s.ID, s.LastActive = id, decisionTime.Add(-idle)
	s.Process.PID, s.Memory, s.Cgroup = int(id[0]), memory, "/cap/"+id
	for _, change := range changes {
		change(s)
	}
	return s
}

// lacking returns a scope that needs so many bytes.
func lacking(kind pressure.Kind, name string, level pressure.Level, bytes int64) pressure.Scope {
	scope := pressure.Scope{Kind: kind, Name: name, Level: level, Sized: true, Limit: 10_000, Used: 10_000, ParkBelow: 5_000}
	scope.Used -= scope.Shortfall() - bytes
	return scope
}

// outcomeOf gives the ids to park, in order, and then each other id with its main reason.
func outcomeOf(verdicts []*model.Verdict) string {
	var words []string
	for _, v := range verdicts {
		if v.Chosen {
			words = append(words, v.ID)
		} else {
			words = append(words, v.ID+":"+string(v.Reasons[0].Code))
		}
	}
	return strings.Join(words, " ")
}

func TestDecide(t *testing.T) {
	const minute, hour = time.Minute, time.Hour
	type scopes = []pressure.Scope
	capped := func(level pressure.Level, bytes int64) scopes {
		return scopes{lacking(pressure.Cgroup, "/cap", level, bytes)}
	}
	skip := func(code agent.Code) func(*model.Live) { return func(s *model.Live) { s.Skips.Add(code, "why") } }
	wanted := func(s *model.Live) { s.WantedUntil = decisionTime.Add(minute) }
	failed := func(s *model.Live) { s.Backoff = shelf.Backoff{Failures: 2, At: decisionTime.Add(-9 * minute)} }
	scheduled := func(r *Rules) { r.Scheduled = true }
	manual := func(request model.Request) func(*Rules) {
		return func(r *Rules) { r.Request, r.Automatic, r.Scheduled = request, false, true }
	}
	three := []*model.Live{idleFor("a", 7*hour, 100), idleFor("b", 20*minute, 300), idleFor("c", minute, 900)}

	for _, test := range []struct {
		name     string
		sessions []*model.Live
		scopes   scopes
		rules    func(*Rules)
		want     string
	}{
		{"nothing between scheduled passes", three, capped(pressure.OK, 50), nil, "a:active b:active c:active"},
		{"the schedule takes the long idle", three, nil, scheduled, "a b:active c:active"},
		{"pressure takes the quietest, and stops", three, capped(pressure.Low, 100), nil, "a b:active c:active"},
		{"pressure takes more, but none just used", three, capped(pressure.Low, 2000), nil, "a b c:active"},
		{"what is on its way out counts", three[1:], capped(pressure.Low, 100), func(r *Rules) { r.Leaving = three[:1] }, "b:active c:active"},
		{"but for no more than it holds", three[1:], capped(pressure.Low, 101), func(r *Rules) { r.Leaving = three[:1] }, "b c:active"},
		{"and only in its own scopes", three[1:], scopes{lacking(pressure.Cgroup, "/cap/b", pressure.Low, 100)}, func(r *Rules) { r.Leaving = three[:1] }, "b c:active"},
		{"critical takes the largest", three, capped(pressure.Critical, 100), nil, "b a:active c:active"},
		{"what the schedule frees counts", three, capped(pressure.Critical, 100), scheduled, "a b:active c:active"},
		{"relief goes before the schedule", three, capped(pressure.Low, 200), scheduled, "b a c:active"},
		{"a low host asks for longer", three, scopes{lacking(pressure.Host, "host", pressure.Low, 2000)}, nil, "a b:active c:active"},
		{"a critical host does not", three, scopes{lacking(pressure.Host, "host", pressure.Critical, 2000)}, nil, "b a c:active"},
		{"with no figures, one at a time", three, scopes{{Kind: pressure.Host, Level: pressure.Critical}}, nil, "b a:active c:active"},
		{"only sessions inside the scope help", three, scopes{lacking(pressure.Cgroup, "/cap/b", pressure.Low, 2000)}, nil, "b a:active c:active"},
		{
			"an inner scope goes first, and relieves the outer", three,
			append(capped(pressure.Low, 100), lacking(pressure.Cgroup, "/cap/b", pressure.Low, 100)), nil, "b a:active c:active",
		},
		{
			"equally idle, the least CPU goes first",
			[]*model.Live{idleFor("a", hour, 100, func(s *model.Live) { s.CPU = time.Second }), idleFor("b", hour, 100)},
			capped(pressure.Low, 100), nil, "b a:active",
		},
		{"a wanted session is spared", []*model.Live{idleFor("a", hour, 100, wanted)}, capped(pressure.Low, 100), nil, "a:active"},
		{"but not at critical", []*model.Live{idleFor("a", hour, 100, wanted)}, capped(pressure.Critical, 100), nil, "a"},
		{"a reason is not hidden behind active", []*model.Live{idleFor("a", hour, 100, skip(agent.CPU))}, capped(pressure.Low, 100), nil, "a:cpu"},
		{"backoff binds the daemon", []*model.Live{idleFor("a", 7*hour, 100, failed)}, nil, scheduled, "a:backoff"},
		{"but not the user", []*model.Live{idleFor("a", 7*hour, 100, failed)}, nil, manual(model.Request{}), "a"},
		{
			"an agent's own idle time needs no schedule",
			[]*model.Live{idleFor("a", 11*minute, 100, func(s *model.Live) { s.Agent = "eager" }), idleFor("b", 9*minute, 100, func(s *model.Live) { s.Agent = "eager" })},
			nil, nil, "a b:active",
		},
		{
			"a pane's threshold replaces both",
			[]*model.Live{idleFor("a", 7*hour, 100, func(s *model.Live) { s.OwnIdle = new(8 * hour) }), idleFor("b", minute, 1, func(s *model.Live) { s.OwnIdle = new(minute) })},
			capped(pressure.Low, 2000), scheduled, "b a:active",
		},
		{"--idle makes sessions due", three, nil, manual(model.Request{Idle: new(5 * minute)}), "a b c:active"},
		{"--idle 0 waives nothing else", []*model.Live{idleFor("a", 0, 1, skip(agent.Kept)), idleFor("b", 0, 1)}, nil, manual(model.Request{Idle: new(0 * hour)}), "b a:kept"},
		{
			"a name waives kept and idle time, and no check",
			[]*model.Live{idleFor("a", 0, 1, skip(agent.Kept)), idleFor("b", 0, 1, skip(agent.Draft))},
			nil, manual(model.Request{Only: []string{"a", "b"}}), "a b:draft",
		},
		{"a name does not waive --idle", three[2:], nil, manual(model.Request{Only: []string{"c"}, Idle: new(hour)}), "c:active"},
		{"--limit", three, nil, manual(model.Request{Idle: new(0 * hour), Limit: 2}), "a b c:active"},
		{"--free stops at enough", three, nil, manual(model.Request{Free: 100}), "a b:active c:active"},
		{"--free goes by pressure's idle time", three, nil, manual(model.Request{Free: 5000}), "a b c:active"},
	} {
		r := usualRules()
		if test.rules != nil {
			test.rules(&r)
		}
		if got := outcomeOf(Decide(test.sessions, test.scopes, r)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestBackoffDoublesToSixHours(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: 5 * time.Minute, 2: 10 * time.Minute, 7: 320 * time.Minute, 8: 6 * time.Hour, 999: 6 * time.Hour} {
		if got := retryAt(shelf.Backoff{Failures: failures, At: decisionTime}).Sub(decisionTime); got != want {
			t.Errorf("after %d failures: %v, want %v", failures, got, want)
		}
	}
}

func drawSessions(t *rapid.T) []*model.Live {
	sessions := make([]*model.Live, rapid.IntRange(0, 12).Draw(t, "sessions"))
	for i := range sessions {
		idle := rapid.SampledFrom([]time.Duration{0, 2 * time.Minute, time.Hour, 7 * time.Hour}).Draw(t, "idle")
		sessions[i] = idleFor(string(rune('a'+i)), idle, rapid.Int64Range(1, 5).Draw(t, "memory")*100)
		sessions[i].Cgroup = rapid.SampledFrom([]string{"/cap/inner/x", "/cap/y", "/elsewhere"}).Draw(t, "cgroup")
		if rapid.IntRange(0, 3).Draw(t, "unsafe") == 0 {
			sessions[i].Skips.Add(rapid.SampledFrom([]agent.Code{agent.Busy, agent.Draft, agent.Kept, agent.CPU, agent.FirstSight}).Draw(t, "code"), "why")
		}
	}
	return sessions
}

func drawScopes(t *rapid.T) (scopes []pressure.Scope) {
	for _, scope := range []pressure.Scope{
		{Kind: pressure.Cgroup, Name: "/cap"}, {Kind: pressure.Cgroup, Name: "/cap/inner"}, {Kind: pressure.Host, Name: "host"},
	} {
		level := pressure.Level(rapid.IntRange(0, 2).Draw(t, "level"))
		scopes = append(scopes, lacking(scope.Kind, scope.Name, level, rapid.Int64Range(1, 2000).Draw(t, "lack")))
	}
	return scopes
}

func TestDecisionNeverParksASessionWithAReason(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sessions, r := drawSessions(t), usualRules()
		r.Scheduled, r.Automatic = rapid.Bool().Draw(t, "scheduled"), rapid.Bool().Draw(t, "automatic")
		r.Idle = rapid.Ptr(rapid.Just(time.Duration(0)), true).Draw(t, "--idle")
		r.Free, r.Limit = rapid.Int64Range(0, 1).Draw(t, "--free")*700, rapid.IntRange(0, 3).Draw(t, "--limit")
		verdicts := Decide(sessions, drawScopes(t), r)
		if len(verdicts) != len(sessions) {
			t.Fatalf("%d verdicts for %d sessions", len(verdicts), len(sessions))
		}
		for _, v := range verdicts {
			if v.Chosen && len(v.Skips) > 0 || v.Chosen != (len(v.Reasons) == 0) {
				t.Fatalf("%s: chosen %v with %v, and the verdict says %v", v.ID, v.Chosen, v.Skips, v.Reasons)
			}
		}
	})
}

func TestDecisionParksNoMoreThanNeededAndNoLess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scopes, r := drawScopes(t), usualRules()
		verdicts := Decide(drawSessions(t), scopes, r)
		lack := map[string]int64{}
		for _, scope := range scopes {
			lack[scope.Name] = scope.Shortfall()
		}
		for _, v := range verdicts {
			if v.Chosen && (v.Short.Level == pressure.OK || !v.Short.Holds(v.Group()) || lack[v.Short.Name] <= 0) {
				t.Fatalf("%s is parked for %s, which does not need it", v.ID, v.Short.Name)
			}
			for _, scope := range scopes {
				switch {
				case !scope.Holds(v.Group()):
				case v.Chosen:
					lack[scope.Name] -= v.Memory
				case scope.Level > pressure.OK && lack[scope.Name] > 0 && len(v.Skips) == 0 && r.idle(v) >= time.Hour:
					t.Fatalf("%s is left running while %s lacks %d", v.ID, scope.Name, lack[scope.Name])
				}
			}
		}
	})
}

func TestDecisionIgnoresTheOrderOfItsInput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sessions, scopes, r := drawSessions(t), drawScopes(t), usualRules()
		r.Scheduled = rapid.Bool().Draw(t, "scheduled")
		want := outcomeOf(Decide(slices.Clone(sessions), slices.Clone(scopes), r))
		got := outcomeOf(Decide(rapid.Permutation(sessions).Draw(t, "order"), rapid.Permutation(scopes).Draw(t, "scope order"), r))
		if got != want {
			t.Fatalf("got %q, and in another order %q", want, got)
		}
	})
}
