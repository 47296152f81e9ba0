package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// interference is something that a user does while reaper is parking their session.
type interference struct {
	code string
	// box is what the input box must hold afterwards.
	box string
	do  func(a *lab.Agent)
}

func typeAndSee(a *lab.Agent, text string) {
	a.Type(text)
	a.WaitFor(text)
}

var interferences = map[string]interference{
	"typed into": {"draft", "größer", func(a *lab.Agent) { typeAndSee(a, "größer") }},
	"watched and typed into": {"on-screen", lab.DraftText, func(a *lab.Agent) {
		a.Attach().Type(lab.DraftText)
		a.WaitFor(lab.DraftText)
	}},
	"copy mode":    {"copy-mode", "", func(a *lab.Agent) { a.Tmux("copy-mode") }},
	"synchronized": {"synchronized", "", func(a *lab.Agent) { a.Tmux("set-option", "-w", "synchronize-panes", "on") }},
	"kept":         {"kept", "", func(a *lab.Agent) { a.Tmux("set-option", "-p", "@reaper-keep", "1") }},
	"busy": {"busy", "", func(a *lab.Agent) {
		a.Keys("C-u")
		wantBox(a, "")
		a.Become(lab.Busy)
	}},
}

// wantBox waits until the input box holds exactly text, with the cursor at its end.
func wantBox(a *lab.Agent, text string) {
	a.Until("the input box to hold "+lab.Quote(text), func() bool {
		column, _ := a.Cursor()
		got, ok := a.Box()
		// An empty box may show a hint.
		return ok && column == 2+len([]rune(text)) && (got == text || text == "" && !strings.Contains(got, "/exit"))
	})
}

// wantUndone fails unless nothing is left of an attempt on a.
func wantUndone(t *testing.T, l *lab.Lab, a *lab.Agent, box string) {
	t.Helper()
	wantBox(a, box)
	if record := l.Status().Of(a); !a.Alive() || record.State != "" {
		t.Errorf("pane %s: alive %v, with the record %+v", a.ID, a.Alive(), record)
	}
	if option := a.Tmux("show-options", "-p", "-q", "-v", "remain-on-exit"); option != "" {
		t.Errorf("pane %s: remain-on-exit is left %s", a.ID, option)
	}
}

// atOnce calls back the first time that reaper reaches step for a.
func atOnce(l *lab.Lab, step string, a *lab.Agent, callback func(lab.Step)) {
	var once sync.Once
	l.At(step, func(s lab.Step) {
		if s.Pane.ID == a.ID {
			once.Do(func() { callback(s) })
		}
	})
}

func TestInterferenceBetweenThePasteAndEnter(t *testing.T) {
	l := newLab(t)
	agents := map[string]*lab.Agent{}
	for name, change := range interferences {
		a := l.Claude(lab.Launch{Root: true})
		agents[name] = a
		atOnce(l, "pasted", a, func(lab.Step) { change.do(a) })
	}
	neighbour := l.Open(lab.Window{Beside: agents["synchronized"].Pane})

	pass := l.ParkNow("--idle", "0")
	pass.WantCode(0)
	for name, change := range interferences {
		pass.WantSkipped(agents[name], change.code)
		wantUndone(t, l, agents[name], change.box)
	}
	if mode := agents["copy mode"].Format("#{pane_mode}"); mode != "copy-mode" {
		t.Errorf("copy mode has become %q", mode)
	}
	if screen := neighbour.Screen(); screen != lab.Prompt {
		t.Errorf("a synchronized pane got keys:\n%s", screen)
	}
}

// Each of these leaves an empty input box, and shows in only one place.
func TestStandinQuietChangesSinceTheSurvey(t *testing.T) {
	l := newLab(t)
	older := l.Claude(lab.Launch{})
	parkAll(l, older)
	codes := map[*lab.Agent]string{}
	for _, change := range []interference{
		{code: "draft", do: func(a *lab.Agent) { a.Become(lab.Stashed) }},
		{code: "active", do: func(a *lab.Agent) { a.Become(lab.Question) }},
		{code: "unsupported", do: func(a *lab.Agent) { l.Claude(lab.Launch{State: lab.Fresh, Flags: []string{"--resume", a.SessionID}}) }},
		{code: "active", do: func(a *lab.Agent) {
			path := filepath.Join(l.Home, ".claude", "sessions", fmt.Sprint(a.PID, ".json"))
			entry, err := os.ReadFile(path)
			mustDo(t, err)
			l.WriteFile(path, strings.ReplaceAll(string(entry), a.SessionID, older.SessionID))
		}},
	} {
		a := l.Claude(lab.Launch{})
		codes[a] = change.code
		atOnce(l, "chosen", a, func(lab.Step) { change.do(a) })
	}

	pass := l.ParkNow("--idle", "0")
	for a, code := range codes {
		pass.WantSkipped(a, code)
		wantBox(a, "")
	}
}

func TestStandinAnotherShellInThePaneGetsNoCommand(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	atOnce(l, "shell", a, func(lab.Step) { a.Tmux("respawn-pane", "-k") })
	l.ParkNow("--idle", "0").WantCode(0)
	a.WaitPrompt()
	if warning := l.Status().Of(a).Warning; !strings.Contains(warning, "its pane has been used since") {
		t.Errorf("the warning is %q", warning)
	}
}

func TestRealVimNormalModeIsPutBack(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{Flags: []string{"--settings", `{"editorMode":"vim"}`}})
	a.Keys("Escape")
	a.Until("normal mode", func() bool { return !strings.Contains(a.Screen(), "-- INSERT --") })
	var client *lab.Client
	atOnce(l, "pasted", a, func(lab.Step) { client = a.Attach() })

	l.ParkNow("--idle", "0").WantSkipped(a, "on-screen")
	wantUndone(t, l, a, "")
	client.Detach()
	l.ParkNow("--idle", "0").WantParked(a)
}

func TestStandinUserComesBackAfterTheExit(t *testing.T) {
	const line = "git sta"
	l := newLab(t)
	typist, viewer := l.Claude(lab.Launch{}), l.Claude(lab.Launch{})
	l.Tmux("new-session", "-d", "-s", "other", ";", "link-window", "-s", viewer.ID, "-t", "other:9")
	clients := make(chan *lab.Client, 2)
	atOnce(l, "shell", typist, func(lab.Step) {
		typist.WaitPrompt()
		client := l.AttachTo(lab.Session)
		l.Tmux("select-window", "-t", lab.Session+":"+typist.Format("#{window_id}"))
		client.Type(line)
		typist.WaitFor(line)
		clients <- client
	})
	atOnce(l, "sent", viewer, func(lab.Step) { clients <- l.AttachTo("other") })

	l.ParkNow("--idle", "0").WantCode(0)
	viewer.WaitPrompt()
	(<-clients).Detach()
	(<-clients).Detach()
	l.ParkNow()
	viewer.Resume()
	if got, record := typist.CommandLine(), l.Status().Of(typist); got != line || record.State != "parked" {
		t.Errorf("the command line is %q, and the record %+v", got, record)
	}
}

func TestStandinOnScreenFollowsWhatClientsShow(t *testing.T) {
	l := newLab(t)
	beside := func(a *lab.Agent) *lab.Agent { return l.Claude(lab.Launch{In: l.Open(lab.Window{Beside: a.Pane})}) }
	show := func(session string, a *lab.Agent) {
		l.Tmux("select-window", "-t", session+":"+a.Format("#{window_id}"))
		l.AttachTo(session)
	}
	grouped, linked, zoomed, active, current := l.Claude(lab.Launch{}), l.Claude(lab.Launch{}), l.Claude(lab.Launch{}), l.Claude(lab.Launch{}), l.Claude(lab.Launch{})
	covered, inactive := beside(zoomed), beside(active)
	zoomed.Tmux("resize-pane", "-Z")
	for session, a := range map[string]*lab.Agent{"group": grouped, "zoom": zoomed, "split": active} {
		l.Tmux("new-session", "-d", "-s", session, "-t", lab.Session)
		show(session, a)
	}
	l.Tmux("new-session", "-d", "-s", "other", ";", "link-window", "-s", linked.ID, "-t", "other:9")
	show("other", linked)
	// It is the current window of a session that nobody is attached to.
	l.Tmux("select-window", "-t", lab.Session+":"+current.Format("#{window_id}"))

	pass := l.ParkNow("--idle", "0")
	for _, a := range []*lab.Agent{grouped, linked, zoomed, active, inactive} {
		pass.WantSkipped(a, "on-screen")
	}
	pass.WantParked(covered)
	pass.WantParked(current)
	if len(pass.Sessions) != 7 || zoomed.Format("#{window_zoomed_flag}") != "1" {
		t.Errorf("%d sessions are listed, and zoom is %s", len(pass.Sessions), zoomed.Format("#{window_zoomed_flag}"))
	}
}

func TestStandinPaneOptions(t *testing.T) {
	l := newLab(t)
	with := func(option ...string) *lab.Agent {
		a := l.Claude(lab.Launch{})
		a.Tmux("set-option", option...)
		return a
	}
	kept := []*lab.Agent{
		with("-p", "@reaper-keep", "on"), with("-w", "@reaper-keep", "1"), with("-w", "@cc-park-keep", "1"),
		with("-p", "@reaper-idle", "never"), with("-p", "@reaper-idle", "soon"),
	}
	exempt := with("-w", "@reaper-keep", "1")
	exempt.Tmux("set-option", "-p", "@reaper-keep", "off")
	patient, hasty := with("-w", "@reaper-idle", "2d"), with("-p", "@reaper-idle", "1s")

	pass := l.ParkNow()
	pass.WantParked(hasty)
	pass.WantSkipped(exempt, "active")

	l.Set("schedule.idle", "1s")
	pass = l.ParkNow()
	pass.WantParked(exempt)
	pass.WantSkipped(patient, "active")
	for _, a := range kept {
		pass.WantSkipped(a, "kept")
	}
	l.ParkNow("--only", kept[0].ID).WantParked(kept[0])
}
