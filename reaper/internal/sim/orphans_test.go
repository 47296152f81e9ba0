package sim

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/orphans"
	"github.com/reaper/reaper/reaper/internal/world"
)

const grace = 2 * time.Minute

// kill ends a session by force, and returns what it was.
func (s story) kill(session *Session) (a *agentProcess) {
	s.Do(func() {
		a = session.running
		a.exit(killed)
	})
	return a
}

func (s story) orphans() (found []model.Orphan) {
	s.t.Helper()
	s.succeeds("orphans", func(ctx context.Context, w *world.World) (err error) {
		found, err = orphans.List(ctx, w)
		return err
	})
	return found
}

func (s story) wantOrphans(want ...*process) []model.Orphan {
	s.t.Helper()
	found := s.orphans()
	if !slices.EqualFunc(found, want, func(o model.Orphan, p *process) bool { return o.Process.ID == p.id }) {
		s.t.Fatalf("want %d orphans, and there are %+v", len(want), found)
	}
	return found
}

func (p *process) lives() bool   { return !p.gone }
func (p *process) hasGone() bool { return p.gone }

func TestAHelperIsEndedWhenItsGraceIsOver(t *testing.T) {
	for name, end := range map[string]func(*agentProcess){
		"killed":      func(a *agentProcess) { a.exit(killed) },
		"pane closed": func(a *agentProcess) { a.pane.close() },
		"server gone": func(a *agentProcess) { a.pane.server.kill() },
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				s.Settings.Orphans.Grace, s.Settings.Survey.Every, s.Settings.Schedule.Every = grace, 50*time.Second, time.Hour
				dying, other := s.Session(Habits{Helper: true, Detaches: true}).running, s.Session(Habits{Helper: true, Server: 1}).running
				s.watch()
				s.Do(func() {
					dying.helper.stubborn = true
					end(dying)
				})
				s.throughout(grace, "it has its grace", dying.helper.lives)
				s.within(3*time.Second, "it is ended", dying.helper.hasGone)
				s.throughout(time.Hour, "the rest live", func() bool { return other.helper.lives() && dying.job.lives() })
				s.now("it is logged once", func() bool {
					return s.logged("ended the orphan") == 1 && slices.ContainsFunc(s.disk.events, func(e shelf.Event) bool {
						return e.Kind == shelf.EventOrphan && e.PID == dying.helper.id.PID && e.ID == dying.ID && e.Freed > 0
					})
				})
				s.wantOrphans(dying.job)
			})
		})
	}
}

func TestTheRecordOfHelpersOutlastsTheDaemon(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Orphans.Grace = grace
		before, meanwhile := s.Session(Habits{Helper: true}), s.Session(Habits{Helper: true})
		daemon := s.watch()
		first := s.kill(before)
		time.Sleep(grace / 2)
		s.Do(daemon.crash)
		second := s.kill(meanwhile)
		s.Daemon(false)
		s.within(grace/2+5*time.Second, "the grace went on", first.helper.hasGone)
		s.within(grace/2+5*time.Second, "a death that no daemon saw is found", second.helper.hasGone)
	})
}

func TestAStrangerWithAHelpersPidAndNameIsLeftAlone(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Orphans.Grace = grace
		session := s.Session(Habits{Helper: true})
		s.watch()
		a := s.kill(session)
		s.Before(about("signal", a.helper.id.PID), func(*Reaper) { a.dropHelper() })
		s.within(2*grace, "the pid is reused at the last moment", a.helper.hasGone)
		s.throughout(time.Hour, "the stranger lives", func() bool { return s.byPID(a.helper.id.PID) != nil })
		s.wantOrphans()
	})
}

func TestARecordFromBeforeARebootNamesNobody(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Orphans.Grace = grace
		session := s.Session(Habits{Helper: true})
		daemon := s.watch()
		s.Do(daemon.crash)
		a := s.kill(session)
		time.Sleep(time.Minute)
		s.Do(func() { a.helper.started, a.helper.origin = time.Now(), nil })
		s.Daemon(false)
		s.throughout(3*grace, "the process of that pid and start stamp lives", a.helper.lives)
	})
}

func TestAServerThatMayBeSharedLivesAsLongAsAnySession(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Orphans.Grace = grace
		owner, user := s.Session(Habits{Shares: true}), s.Session(Habits{})
		s.watch()
		server := s.kill(owner).helper
		s.throughout(3*grace, "it lives", server.lives)
		if o := s.wantOrphans(server)[0]; !o.Due.IsZero() {
			t.Errorf("it is listed as due: %+v", o)
		}
		s.kill(user)
		s.within(time.Minute, "it is ended", server.hasGone)
	})
}

func TestNoOrphanIsEndedWhileThatIsTurnedOff(t *testing.T) {
	for _, way := range []string{"auto off", "dry run", "no grace"} {
		t.Run(way, func(t *testing.T) {
			tell(t, func(s story) {
				if way != "no grace" {
					s.Settings.Orphans.Grace = grace
				}
				if way == "auto off" {
					s.disk.pausedAt = time.Now()
				}
				session := s.Session(Habits{Helper: true})
				s.Daemon(way == "dry run")
				time.Sleep(time.Second)
				helper := s.kill(session).helper
				s.throughout(3*grace, "it lives", helper.lives)
				s.wantOrphans(helper)
				s.now("a dry run tells of it once", func() bool { return (s.logged("would end") == 1) == (way == "dry run") })
				if way == "auto off" {
					s.Do(func() { s.disk.pausedAt = time.Time{} })
					s.within(time.Minute, "auto on ends it", helper.hasGone)
				}
			})
		})
	}
}

func TestWhatNoDaemonSawIsListedAndEndedOnlyByHand(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Orphans.Grace = grace
		a, live := s.kill(s.Session(Habits{Helper: true, Detaches: true})), s.Session(Habits{Helper: true, Detaches: true}).running
		s.watch()
		s.throughout(3*grace, "both live", func() bool { return a.helper.lives() && a.job.lives() })
		s.wantOrphans(a.helper, a.job)

		refused, obeyed := s.EndOrphan(live.job.id.PID), s.EndOrphan(a.job.id.PID)
		s.within(5*time.Second, "the commands end", func() bool { return refused.Done && obeyed.Done })
		s.now("only the orphan has gone", func() bool { return refused.Err != nil && live.job.lives() && obeyed.Err == nil && a.job.gone })
		s.wantOrphans(a.helper)
	})
}

func TestAConversationKeepsItsJobsButNotItsOldHelpers(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Orphans.Grace = grace
		parked, reopened := s.Session(Habits{Helper: true, Detaches: true}), s.Session(Habits{Helper: true, Detaches: true})
		s.watch()
		s.pass(model.Request{Only: []string{parked.ID}})
		old := s.kill(reopened)
		s.Do(reopened.open)
		s.wantOrphans(old.helper)
		s.within(grace+time.Minute, "the old helper is ended", old.helper.hasGone)
		s.now("the rest live", func() bool {
			return parked.isParked() && parked.last.job.lives() && old.job.lives() && reopened.running.helper.lives()
		})
	})
}

func TestOrphansOfAnotherTmuxServerAreNeitherSeenNorTouched(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Orphans.Grace = grace
		session := s.Session(Habits{Helper: true, Detaches: true, Server: 1})
		daemon := s.watch()
		s.Do(daemon.crash)
		a := s.kill(session)
		s.Settings.Survey.TmuxSockets = sockets[:1]
		s.Daemon(false)
		s.throughout(3*grace, "it lives", a.helper.lives)
		s.wantOrphans()
	})
}

func TestAnAgentThatOutlivesItsTerminalIsOnlyListed(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Orphans.Grace = grace
		a := s.Session(Habits{Helper: true}).running
		s.watch()
		s.Do(func() {
			a.pane.agent = nil // it ignores the hangup
			a.pane.close()
		})
		s.throughout(3*grace, "both live", func() bool { return a.process.lives() && a.helper.lives() })
		if o := s.wantOrphans(a.process, a.helper)[0]; o.Kind != model.OrphanAgent || o.Session != a.ID {
			t.Errorf("it is listed as %+v", o)
		}
	})
}

func TestAHelperStaysWhileTheProcessThatStartedItRuns(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Orphans.Grace = grace
		session := s.Session(Habits{Helper: true})
		var launched *process
		s.Do(func() {
			launched = s.spawn("launched", session.running.process, nil)
			session.running.helper.parent = launched
		})
		s.watch()
		helper := s.kill(session).helper
		s.throughout(3*grace, "it lives", helper.lives)
		s.Do(func() { s.exit(launched) })
		s.within(time.Minute, "it is ended", helper.hasGone)
	})
}
