package sim

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
)

// fastBuild starts one that needs the memory of most of six idle sessions, once the daemon is watching.
func (s story) fastBuild(job Job, exitDelay time.Duration) (b *Build, daemon *Reaper) {
	s.Settings.Pressure.Brake = 30 * time.Second
	for range 6 {
		a := s.Session(Habits{ExitDelay: exitDelay})
		s.Do(func() { a.running.process.memory = 3 * gibibyte / 4 })
	}
	s.squeeze(3 * gibibyte)
	daemon = s.watch()
	time.Sleep(5 * time.Second)
	job.Size, job.Rate = cmp.Or(job.Size, 5*gibibyte), 4*gibibyte
	s.Do(func() { b = s.startBuild(job) })
	return b, daemon
}

func TestABuildWaitsForTheParksAndForNothingElse(t *testing.T) {
	for name, job := range map[string]Job{"freezer": {Scoped: true}, "tracing": {Traceable: true}, "signals": {}} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				const exitDelay = time.Second
				b, _ := s.fastBuild(job, exitDelay)
				s.within(time.Minute, "it finishes", func() bool { return b.finished })
				s.now("memory never ran out", func() bool { return b.leastFree > gibibyte/2 })
				pauses := 0
				s.Do(func() { pauses = s.logged("paused make (main:6.0) by " + name) })
				s.now("it lost only the parks' time", func() bool { return b.lost > 0 && b.lost < time.Duration(pauses)*(exitDelay+400*time.Millisecond) })
				s.within(time.Second, "each pause is in the attempt log", func() bool { return s.noted(shelf.EventBrake) == pauses })
			})
		})
	}
}

func TestABuildThatStarvesTmuxIsPausedAllTheSame(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Survey.TmuxSockets = sockets
		b, _ := s.fastBuild(Job{Scoped: true}, 0)
		s.Do(func() { b.Rate = 0; s.servers[0].hang(time.Minute) })
		s.within(time.Minute, "a survey fails", func() bool { return s.logged("tmux did not answer") > 0 })
		s.Do(func() { b.Rate = gibibyte })
		s.within(5*time.Second, "it is paused", b.isPaused)
		s.Do(func() { s.servers[0].hang(0) })
		s.within(15*time.Second, "it finishes in the room that parks made", func() bool { return b.finished && b.leastFree > gibibyte/2 })
	})
}

func (s story) noted(kind shelf.EventKind) int {
	return len(slices.DeleteFunc(slices.Clone(s.disk.events), func(e shelf.Event) bool { return e.Kind != kind || e.Title != "make" }))
}

func TestNothingStaysPaused(t *testing.T) {
	for name, test := range map[string]struct {
		befall func(story, *Reaper)
		within time.Duration
	}{
		"SIGTERM":  {func(_ story, r *Reaper) { r.Stop() }, 100 * time.Millisecond},
		"a crash":  {func(s story, r *Reaper) { s.Do(r.crash) }, 2 * time.Second},
		"a hang":   {func(s story, r *Reaper) { s.Do(func() { r.suspend(3 * time.Second) }) }, 2 * time.Second},
		"auto off": {func(s story, _ *Reaper) { s.Do(func() { s.disk.pausedAt = time.Now() }) }, 2 * time.Second},
		"a restart, after the guard was killed too": {func(s story, r *Reaper) {
			s.Do(func() { r.guardKilled = true; r.crash() })
			s.Daemon(true)
		}, 100 * time.Millisecond},
		"parks that never end": {func(story, *Reaper) {}, 30 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				b, daemon := s.fastBuild(Job{Scoped: true}, time.Hour)
				s.within(time.Second, "it is paused", b.isPaused)
				s.throughout(time.Second, "it stays so", b.isPaused)
				test.befall(s, daemon)
				s.within(test.within, "it goes on", func() bool { return !b.isPaused() })
			})
		})
	}
}

func TestTheLastResortComesAfterEveryPark(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Pressure.LastResort = model.LastResortEnd
		b, _ := s.fastBuild(Job{Size: 2 * totalMemory, Scoped: true}, 0)
		s.within(time.Minute, "it is ended", func() bool { return s.noted(shelf.EventLastResort) == 1 })
		s.now("memory never ran out", func() bool { return b.worker.gone && b.leastFree > 0 })
		s.within(time.Second, "all are parked", func() bool { return !slices.ContainsFunc(s.sessions, func(a *Session) bool { return !a.isParked() }) })
	})
}
