package brake

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

func bubble(t *testing.T, name string, test func(*fake)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(newFake(t)) }) })
}

func TestBuildFinishesAtAnyRate(t *testing.T) {
	for _, rate := range []int64{100 * mib, 500 * mib, 2 * gib, 4 * gib, 6000 * mib} {
		bubble(t, fmt.Sprint(rate/mib, " MiB/s"), func(f *fake) {
			build := f.command(f.shell(), "build").grows(rate, 6*gib)
			f.run(time.Duration(6*gib/rate+15) * time.Second)
			if build.memory < build.want || f.least < refuseBelow {
				f.Errorf("the build got %d MiB, and %d MiB were left at worst", build.memory/mib, f.least/mib)
			}
			// Parks keep up with a slow build, and a fast one waits for nothing but them.
			if pauses := len(f.eventsOf(Paused)); (pauses == 0) != (rate <= 500*mib) || build.lost > time.Duration(pauses)*(f.parkTakes+heldPoll) {
				f.Errorf("it lost %v in %d pauses", build.lost, pauses)
			}
		})
	}
}

func TestWhatIsPausedAndHow(t *testing.T) {
	agent := func(f *fake) *process {
		p := f.command(f.shell(), "claude")
		p.role, p.JobControl = world.Agent, true
		return p
	}
	worker := func(f *fake) *process { return f.child(f.command(f.shell(), "make"), "cc") }
	under := func(name string) func(*fake) *process {
		return func(f *fake) *process { return f.child(f.command(f.shell(), name), "cc") }
	}
	changed := func(change func(*fake, *process)) func(*fake) *process {
		return func(f *fake) *process { p := worker(f); change(f, p); return p }
	}
	// Each gives the method with a scope and no tracing, with tracing alone, and with neither.
	for name, test := range map[string]struct {
		grower func(*fake) *process
		want   [3]Method
	}{
		"a command":       {func(f *fake) *process { return f.command(f.shell(), "build") }, [3]Method{Freezer, Tracing, ""}},
		"the pane's root": {(*fake).shell, [3]Method{Freezer, Tracing, ""}},
		"make's worker":   {worker, [3]Method{Freezer, Tracing, Signals}},
		"ninja's worker": {func(f *fake) *process {
			p := under(ninja)(f)
			p.Group = p.PID
			return p
		}, [3]Method{Freezer, Tracing, Signals}},
		"under a relay":  {under("nsenter"), [3]Method{Freezer, Tracing, ""}},
		"a substitution": {func(f *fake) *process { return f.child(f.shell(), "cat") }, [3]Method{Freezer, Tracing, ""}},
		"a tool":         {func(f *fake) *process { return f.child(f.detached(agent(f), "bash"), "cc") }, [3]Method{Signals, Tracing, Signals}},
		"an agent":       {agent, [3]Method{}},
		"reaper's child": {changed(func(f *fake, p *process) { f.processes[p.Parent].role = world.Essential }), [3]Method{}},
		"outside tmux":   {func(f *fake) *process { return f.detached(f.processes[server], "browser") }, [3]Method{}},
		"being debugged": {changed(func(_ *fake, p *process) { p.Traced = true }), [3]Method{Freezer, "", ""}},
		"another user's": {changed(func(_ *fake, p *process) { p.Mine = false }), [3]Method{Freezer, "", ""}},
		"in the background": {changed(func(f *fake, p *process) {
			p.Foreground, f.processes[p.Parent].Foreground = p.Session, p.Session
		}), [3]Method{Signals, Tracing, Signals}},
		"beside a daemon": {changed(func(f *fake, p *process) { f.detached(p, "daemon").Parent = 1 }), [3]Method{Signals, Tracing, Signals}},
		"in a spared pane": {changed(func(f *fake, _ *process) {
			f.outlook.Spared = []tmuxctl.Ref{f.panes[1].Ref}
		}), [3]Method{}},
		"opted out since the survey": {changed(func(f *fake, _ *process) {
			f.surveyed()
			f.panes[1].OptsOut, f.tmuxTakes = true, listingWait/2
		}), [3]Method{}},
		"in a new pane, with tmux starved": {func(f *fake) *process {
			f.surveyed()
			f.tmuxTakes = time.Hour
			p := worker(f)
			f.processes[p.Session].Started = time.Now()
			return p
		}, [3]Method{Freezer, Tracing, Signals}},
		"in a popup": {changed(func(f *fake, _ *process) { f.panes = f.panes[:1] }), [3]Method{}},
	} {
		for i, want := range test.want {
			bubble(t, fmt.Sprint(name, "/", i), func(f *fake) {
				f.scopes, f.tracing, f.parkTakes = i == 0, i == 1, time.Minute
				bystander := f.command(f.shell(), "editor")
				grower := test.grower(f).grows(2*gib, 4*gib)
				f.run(3*time.Second, func() {
					if grower.held != want {
						f.Errorf("paused by %q, want %q", grower.held, want)
					}
				})
				for _, p := range f.processes {
					if p.lost > 0 && (p == bystander || p.role != world.Ordinary || p == grower && want == "") {
						f.Errorf("%s was paused", p.Name)
					}
				}
			})
		}
	}
}

func TestWorkersForkedDuringAPauseArePausedToo(t *testing.T) {
	bubble(t, "by signals, which leave make running", func(f *fake) {
		f.tracing, f.parkTakes = false, time.Minute
		build := f.command(f.shell(), "make")
		for i := range 30 {
			time.AfterFunc(time.Duration(i)*101*time.Millisecond, func() {
				f.with(func() { f.child(build, "cc").grows(gib, 200*mib).Started = time.Now() })
			})
		}
		if f.run(4 * time.Second); f.least < refuseBelow || build.lost > 0 {
			f.Errorf("%d MiB were left at worst, and make lost %v", f.least/mib, build.lost)
		}
	})
}

func TestShellWithJobControlStopsBeforeItsCommand(t *testing.T) {
	bubble(t, "under an agent", func(f *fake) {
		f.tracing, f.parkTakes = false, time.Minute
		agent := f.command(f.shell(), "claude")
		agent.role = world.Agent
		shell := f.detached(agent, "bash")
		build := f.command(shell, "make")
		suspended, worker := f.child(build, "suspended"), f.child(build, "cc").grows(2*gib, 4*gib)
		suspended.Stopped = true
		f.run(3 * time.Second)
		if want := []int{shell.PID, build.PID, worker.PID}; !slices.Equal(f.stops, want) {
			f.Errorf("stopped %v, want %v", f.stops, want)
		}
	})
}

func TestPauseEndsWhenTmuxSaysThatItsPaneOptsOut(t *testing.T) {
	bubble(t, "late", func(f *fake) {
		build := f.command(f.shell(), "build").grows(2*gib, 4*gib)
		f.surveyed()
		f.panes[0].OptsOut, f.tmuxTakes, f.parkTakes = true, 2*time.Second, time.Minute
		if f.run(10 * time.Second); build.lost == 0 || build.lost > f.tmuxTakes {
			f.Errorf("it lost %v: %v", build.lost, f.events)
		}
	})
}

func TestWhyAPauseEnds(t *testing.T) {
	for want, arrange := range map[Reason]func(*fake){
		RoomMade:      func(*fake) {},
		NothingToPark: func(f *fake) { f.idle = 16 * mib },
		LimitReached:  func(f *fake) { f.outlook.Limit = time.Second },
		Interrupted:   func(f *fake) { time.AfterFunc(2*time.Second, func() { f.with(func() { f.guardGone = true }) }) },
		TurnedOff:     func(f *fake) { time.AfterFunc(2*time.Second, func() { f.brake.Update(Outlook{}) }) },
	} {
		bubble(t, string(want), func(f *fake) {
			f.parkTakes = 3 * time.Second
			arrange(f)
			f.command(f.shell(), "build").grows(2*gib, 3500*mib)
			f.run(6 * time.Second)
			if ends := f.eventsOf(Released); len(ends) == 0 || ends[0].Why != want {
				f.Errorf("the events were %v", f.events)
			}
		})
	}
}

func TestLimitEarnsAsLongARest(t *testing.T) {
	bubble(t, "parks that hang", func(f *fake) {
		f.free, f.parkTakes, f.outlook.Limit = gib, time.Hour, 2*time.Second
		build := f.command(f.shell(), "build").grows(250*mib, 8*gib)
		f.run(12 * time.Second)
		if build.lost < 5*time.Second || build.lost > 6*time.Second+3*heldPoll {
			f.Errorf("in 12 s it was paused for %v: %v", build.lost, f.events)
		}
	})
}

func TestNothingIsPaused(t *testing.T) {
	reading := func(f *fake, change func(*pressure.Scope)) {
		read := f.outlook.Read
		f.outlook.Read = func() []pressure.Scope { scopes := read(); change(&scopes[0]); return scopes }
	}
	for name, arrange := range map[string]func(*fake){
		"with nothing to park":   func(f *fake) { f.idle = 0 },
		"with the brake off":     func(f *fake) { f.outlook.Settings = Settings{LastResort: true}; f.parkTakes = 0 },
		"with room enough":       func(f *fake) { f.free = 6 * gib },
		"for the budget":         func(f *fake) { reading(f, func(s *pressure.Scope) { s.Kind = pressure.Budget }) },
		"for another's cgroup":   func(f *fake) { reading(f, func(s *pressure.Scope) { s.Kind, s.Name = pressure.Cgroup, "/other" }) },
		"for a warning on macOS": func(f *fake) { reading(f, func(s *pressure.Scope) { *s = pressure.Scope{Level: pressure.Low} }) },
	} {
		bubble(t, name, func(f *fake) {
			arrange(f)
			build := f.command(f.shell(), "build").grows(2*gib, 3900*mib)
			if f.run(5 * time.Second); build.lost > 0 {
				f.Errorf("the events were %v", f.events)
			}
		})
	}
}

func TestLevelWithoutFiguresBrakesWhenCritical(t *testing.T) {
	bubble(t, "macOS", func(f *fake) {
		f.tracing, f.outlook.Read = false, func() []pressure.Scope { return []pressure.Scope{{Level: pressure.Critical}} }
		worker := f.child(f.command(f.shell(), "make"), "cc").grows(100*mib, gib)
		if f.run(5 * time.Second); worker.lost < 2*time.Second {
			f.Errorf("the events were %v", f.events)
		}
	})
}

func TestWhenParkingIsNotEnough(t *testing.T) {
	arrange := func(f *fake) (survivors, workers []*process) {
		f.idle = gib
		agent := f.command(f.shell(), "claude").grows(20*mib, 8*gib)
		agent.role = world.Agent
		server := f.command(f.shell(), "server").grows(10*mib, 8*gib)
		server.memory = 6 * gib
		editor := f.command(f.shell(), "vim").grows(2*mib, gib)
		for range 4 {
			workers = append(workers, f.child(editor, "cc").grows(gib/2, 8*gib))
		}
		return []*process{agent, server, editor}, workers
	}
	alive := func(f *fake, all []*process) int {
		return len(slices.DeleteFunc(slices.Clone(all), func(p *process) bool { return f.processes[p.PID] != p }))
	}
	bubble(t, "the growers are marked", func(f *fake) {
		survivors, workers := arrange(f)
		f.run(6*time.Second, func() {
			if agent := survivors[0]; agent.oomScore != 0 || workers[0].oomScore != firstToDie || alive(f, workers) < 4 {
				f.Errorf("the agent's score is %d and a worker's %d, after %v", agent.oomScore, workers[0].oomScore, f.events)
			}
		})
	})
	bubble(t, "they are marked before a pause ends, though tmux is starved", func(f *fake) {
		f.shell()
		f.surveyed()
		f.idle, f.tmuxTakes = 16*mib, time.Hour
		shell := f.shell()
		shell.Started = time.Now()
		build, score := f.command(shell, "build").grows(2*gib, 4*gib), 0
		f.brake.report = func(e Event) {
			if e.Kind == Released {
				f.with(func() { score = build.oomScore })
			}
		}
		if f.run(4 * time.Second); score != firstToDie {
			f.Errorf("it went on with the score %d", score)
		}
	})
	for _, limit := range []time.Duration{0, time.Minute} {
		bubble(t, fmt.Sprint("the last resort, with a limit of ", limit), func(f *fake) {
			f.outlook.Settings = Settings{Limit: limit, LastResort: true}
			survivors, workers := arrange(f)
			f.run(8 * time.Second)
			if alive(f, workers) > 0 || alive(f, survivors) < 3 || f.least < refuseBelow/2 || len(f.eventsOf(Ended)) != 1 {
				f.Errorf("%d MiB were left at worst, after %v", f.least/mib, f.events)
			}
		})
	}
	bubble(t, "a slow leak is ended too", func(f *fake) {
		f.free, f.least, f.idle, f.outlook.LastResort = refuseBelow/2+40*mib, gib, 0, true
		f.command(f.shell(), "leak").grows(mib, 8*gib).memory = 4 * gib
		if f.run(time.Minute); len(f.eventsOf(Ended)) != 1 {
			f.Errorf("the events were %v", f.events)
		}
	})
	bubble(t, "nothing is ended for a runaway outside tmux", func(f *fake) {
		f.idle, f.outlook.LastResort = 0, true
		f.detached(f.processes[server], "browser").grows(gib, 4*gib)
		f.command(f.shell(), "build").grows(20*mib, gib)
		if f.run(5 * time.Second); len(f.eventsOf(Ended)) > 0 {
			f.Errorf("the events were %v", f.events)
		}
	})
}

func TestPollingIsSlowFarFromALine(t *testing.T) {
	for free, want := range map[int64]time.Duration{40 * gib: farPoll, 4 * gib: 500 * time.Millisecond, gib: nearPoll} {
		var c controller
		c.step(time.Unix(1, 0), []pressure.Scope{host(free)}, Settings{Limit: time.Minute}, nil)
		if got := c.wait().Round(10 * time.Millisecond); got != want {
			t.Errorf("with %d MiB free it waits %v, want %v", free/mib, got, want)
		}
	}
}
