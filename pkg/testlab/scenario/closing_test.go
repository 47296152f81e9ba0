package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

const finishedReply = "Fixed the typo. All tests pass."

func claudeThatFinished(l *lab.Lab, launch lab.Launch) *lab.Agent {
	launch.State = lab.Fresh
	a := l.Claude(launch)
	a.Ask(mockapi.Say(finishedReply))
	return a
}

// wantWindow fails unless list gives the agent's window this action, for this reason.
func wantWindow(t *testing.T, list lab.Report, a *lab.Agent, action, why string) {
	t.Helper()
	for _, s := range lab.Decode[struct {
		Sessions []struct{ ID, Action, Window string }
	}](list.Result).Sessions {
		if s.ID == a.SessionID && s.Action == action && strings.Contains(s.Window, why) {
			return
		}
	}
	t.Errorf("pane %s: want %s because of %q in\n%s", a.ID, action, why, list.Stdout)
}

func TestAFinishedSessionsWindowIsClosed(t *testing.T) {
	l := newLab(t)
	l.Set("schedule.close_finished", "always")
	done, root := claudeThatFinished(l, lab.Launch{}), claudeThatFinished(l, lab.Launch{Root: true})
	interrupted := claudeThatFinished(l, lab.Launch{})
	interrupted.Become(lab.Interrupted)

	pass := l.ParkNow("--idle", "0")
	pass.WantParked(interrupted)
	for _, a := range []*lab.Agent{done, root} {
		if record := l.Status().Of(a); pass.Of(a).Result != "closed" || a.Exists() || record.State != "closed" || !strings.Contains(record.Resume, a.SessionID) {
			t.Errorf("the result is %+v, and the record %+v", pass.Of(a), record)
		}
	}
	wantRestored(t, l)
	l.Reaper("send", done.SessionID, "one more thing").WantCode(0)
	wantDelivered(t, done, "one more thing")
}

func TestStandinEveryRuleKeepsAWindow(t *testing.T) {
	l := newLab(t)
	l.Set("schedule.close_finished", "always")
	l.Setenv("CC_PARK_OWNER", "Ann, Priya")
	l.Tmux("new-session", "-d", "-s", "other")
	l.Tmux("new-session", "-d", "-s", "alone")
	stays := map[*lab.Agent]string{}
	for why, spoil := range map[string]func(*lab.Agent){
		"asks a question":       func(a *lab.Agent) { a.Become(lab.Question) },
		"error":                 func(a *lab.Agent) { a.Become(lab.APIError) },
		"speaks to the reader":  func(a *lab.Agent) { a.Ask(mockapi.Say("Fixed. Let me know.")) },
		"names the owner":       func(a *lab.Agent) { a.Ask(mockapi.Say("Fixed for Priya.")) },
		"English":               func(a *lab.Agent) { a.Ask(mockapi.Say("Всё готово.")) },
		"command":               func(a *lab.Agent) { a.Submit("/model haiku"); a.WaitFor("Set model") },
		"@reaper-close is off":  func(a *lab.Agent) { a.Tmux("set-option", "-p", "@reaper-close", "off") },
		"@cc-park-close is off": func(a *lab.Agent) { a.Tmux("set-option", "-w", "@cc-park-close", " No ") },
		"other panes":           func(a *lab.Agent) { l.Open(lab.Window{Beside: a.Pane}) },
		"linked":                func(a *lab.Agent) { l.Tmux("link-window", "-d", "-s", a.ID, "-t", "other:") },
		"last of its":           func(a *lab.Agent) { l.Tmux("move-window", "-k", "-s", a.ID, "-t", "alone:0") },
	} {
		a := claudeThatFinished(l, lab.Launch{})
		spoil(a)
		stays[a] = why
	}
	busy := l.Shell(lab.Bash)
	busy.Run("sleep 600 &")
	stays[claudeThatFinished(l, lab.Launch{In: busy})] = "something else runs"

	pass := l.ParkNow("--idle", "0")
	for a, why := range stays {
		wantWindow(t, pass, a, "park", why)
		pass.WantParked(a)
	}
}

func TestStandinSettingsAndDroverDecideOnClosing(t *testing.T) {
	l := newLab(t)
	done, waiting := claudeThatFinished(l, lab.Launch{}), l.Claude(lab.Launch{State: lab.Question})
	l.Set("survey.every", "1s")
	l.Daemon() // whose baselines spare each list a second
	drover := func(kind string) {
		l.Script("drover", fmt.Sprintf(`echo "$3" | sed 's/}$/,"engine":"claude","text":"Done.","ask":{"kind":"%s"}}/'`, kind))
	}
	list := func(args ...string) lab.Report { return l.List(append(args, "--idle", "0")...) }

	wantWindow(t, list(), done, "park", "close_finished is auto")
	drover("decision")
	wantWindow(t, list(), done, "park", "Drover sees an open decision")
	drover("finished")
	agreed := list()
	wantWindow(t, agreed, done, "close", "finished")
	wantWindow(t, agreed, waiting, "park", "asks a question")
	wantWindow(t, list("--no-close"), done, "park", "--no-close")
	l.Set("schedule.close_finished", "never")
	wantWindow(t, list(), done, "park", "never")
	l.Set("schedule.close_finished", "always")
	l.Script("drover", "exit 1")
	wantWindow(t, list(), done, "park", "Drover gave no answer")
	drover("finished")
	if pass := l.ParkNow("--free", "1TiB", "--idle", "0"); pass.Of(done).Result != "parked" {
		t.Errorf("parking for memory gave %+v", pass.Of(done))
	}
}

func TestStandinClosingIsCheckedAgainAfterTheExit(t *testing.T) {
	l := newLab(t)
	l.Set("schedule.close_finished", "always")
	split := claudeThatFinished(l, lab.Launch{})
	first, second := claudeThatFinished(l, lab.Launch{}), claudeThatFinished(l, lab.Launch{})
	l.Tmux("new-session", "-d", "-s", "pair", ";", "move-window", "-k", "-s", first.ID, "-t", "pair:0", ";", "move-window", "-s", second.ID, "-t", "pair:1")
	l.At("exited", func(step lab.Step) {
		if step.Pane.ID == split.ID {
			l.Open(lab.Window{Beside: split.Pane})
		}
	})

	working := claudeThatFinished(l, lab.Launch{})
	atOnce(l, "exited", working, func(lab.Step) {
		working.WaitPrompt()
		working.Run("sleep 600 &")
		working.WaitFor("[1]")
	})

	pass := l.ParkNow("--idle", "0")
	pass.WantParked(split)
	pass.WantParked(working)
	if first.Exists() == second.Exists() {
		t.Errorf("of a tmux session's two windows, one must stay; the first does: %v", first.Exists())
	}
}
