package sim

import (
	"context"
	"testing"
	"time"

	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/resume"
	"github.com/reaper/reaper/reaper/internal/world"
)

func sendTo(session *Session) func(context.Context, *world.World) error {
	return func(ctx context.Context, w *world.World) error {
		return resume.Send(ctx, w, session.ID, message, time.Minute, false)
	}
}

func TestEveryWayBackWarnsOnceAndWorksWithoutAWritableDisk(t *testing.T) {
	for name, readOnly := range map[string]bool{"full": false, "read-only": true} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				woken, homeless, resumed, typed := s.Session(Habits{}), s.Session(Habits{}), s.Session(Habits{}), s.Session(Habits{})
				s.pass(atOnce)
				s.Do(func() {
					homeless.last.pane.close()
					s.disk.full, s.disk.readOnly = true, readOnly
				})

				s.succeeds("wake", func(ctx context.Context, w *world.World) error {
					_, err := resume.Wake(ctx, w, woken.ID, false)
					return err
				})
				s.succeeds("send", sendTo(homeless))
				s.succeeds("resume", func(ctx context.Context, w *world.World) error {
					_, err := resume.Here(ctx, w, resumed.ID, model.ResumeOptions{}, nil)
					return err
				})
				s.succeeds("exec", func(ctx context.Context, w *world.World) error {
					_, err := resume.Exec(ctx, w, []string{agentName, "--resume", typed.ID}, nil)
					return err
				})
				s.now("both run, and each command has warned once", func() bool {
					return woken.runs() && len(homeless.turns) == 1 && s.logged("warning:") == 4
				})

				s.Do(func() { s.disk.full, s.disk.readOnly = false, false })
				s.succeeds("park-now", tidy)
				s.now("they leave the shelf", func() bool { return woken.record().State.Archived() && homeless.record().State.Archived() })
			})
		})
	}
}

func TestAMessageThatCannotBeSentIsTakenOutAgain(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*agentProcess)
		box       string
	}{
		"a turn begins":  {func(a *agentProcess) { a.work(time.Hour) }, ""},
		"its user types": {func(a *agentProcess) { a.pane.send(input{text: userText}) }, userText},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				session := s.Session(Habits{})
				s.Before("paste "+message, func(*Reaper) { c.meanwhile(session.running) })
				s.fails("send", sendTo(session), "taken out again")
				s.now("the box is as it would have been", func() bool { return session.running.box == c.box && len(session.turns) == 0 })
			})
		})
	}
}
