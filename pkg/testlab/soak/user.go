package main

import (
	"fmt"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// act is what happens to a session in one round.
type act string

const (
	nothing  act = "nothing"
	watch    act = "watch"
	typeText act = "type"
	scroll   act = "scroll"
	keep     act = "keep"
	work     act = "work"
	die      act = "die"
)

var (
	acts    = []act{nothing, nothing, nothing, watch, typeText, typeText, typeText, scroll, keep, work, work, die}
	moments = []string{"chosen", "recorded", "recorded", "pasted", "pasted", "sent", "exited", "shell"}
)

// plan is one user's part in one round, and what came of it.
type plan struct {
	// process is the agent, by a name that no later owner of its pid answers to.
	process proctree.ID

	act  act
	step string
	// racing lets reaper go on from step, and acts after delay. Otherwise reaper is held.
	racing bool
	delay  time.Duration
	// pause comes before the first key and, for a halting typist, halfway too.
	pause   time.Duration
	halting bool

	tried, acted bool
	draft        string
	// lastLookBegun is set as reaper goes on to the look that precedes its Enter,
	// and inTime if the act was there to be seen by then.
	lastLookBegun atomic.Bool
	inTime        bool
}

// user has a session in a window, and a real client that shows that or an empty one.
type user struct {
	*lab.Agent
	*plan
	team    *team
	client  *lab.Client
	session string
	shell   lab.Shell
	root    bool
	drafts  int
	// pending is set while an attempt on the session is left open.
	pending bool
}

func newUser(c *team, n int) *user {
	u := &user{team: c, plan: &plan{}, session: fmt.Sprint("user", c.sessions.Add(1))}
	u.shell, u.root = lab.Shells[n%len(lab.Shells)], n >= 2*len(lab.Shells)
	u.Agent = c.Claude(lab.Launch{Shell: u.shell, Root: u.root})
	c.Tmux("new-session", "-d", "-s", u.session, "-x", "100", "-y", "30", "cat", ";", "link-window", "-d", "-s", u.ID, "-t", u.session+":1")
	u.client = c.AttachTo(u.session)
	return u
}

func (u *user) String() string {
	return fmt.Sprintf("%s in %s (root: %v): %s at %s (acted: %v, in time: %v), draft %q",
		u.SessionID, u.shell, u.root, u.act, u.step, u.acted, u.inTime, u.draft)
}

func (u *user) interfere() {
	u.acted = u.act != nothing
	switch u.act {
	case nothing:
		return
	case die:
		_ = u.process.Signal(syscall.SIGKILL) // it may have exited
		return
	case watch, typeText:
		u.team.Tmux("select-window", "-t", u.session+":1")
	case scroll:
		u.Tmux("copy-mode")
	case keep:
		u.Tmux("set-option", "-p", "@reaper-keep", "1")
	case work:
		_ = u.process.Signal(syscall.SIGUSR1) // it may have exited
		u.Until("a turn, or the exit", func() bool { return !u.Alive() || u.Registry().Status == "busy" })
	}
	u.inTime = !u.lastLookBegun.Load()
	if u.act == typeText {
		u.typeDraft()
	}
}

// typeDraft types without looking, and never presses Enter. If a shell runs the
// draft, a file shows it.
func (u *user) typeDraft() {
	u.drafts++
	u.draft = fmt.Sprintf("touch stray-%s-%d", u.session, u.drafts)
	time.Sleep(u.pause)
	u.client.Type(u.draft[:3])
	if u.halting {
		time.Sleep(u.pause)
	}
	u.client.Type(u.draft[3:])
}

// leave ends what the user was doing, apart from a draft and a turn.
func (u *user) leave() {
	if !u.acted {
		return
	}
	switch u.act {
	case watch, typeText:
		// Through the client, so that it comes after every key.
		u.client.Keys("C-b", "0")
		u.Until("its user to leave", func() bool { return u.Format("#{window_active_clients}") == "0" })
	case scroll:
		u.Tmux("copy-mode", "-q")
	case keep:
		u.Tmux("set-option", "-p", "-u", "@reaper-keep")
	case die:
		u.WaitExit()
	case nothing, work:
	}
}

func (u *user) did(a act) bool { return u.acted && u.act == a }

// waiting reports whether reaper still has something to do in the pane.
func (u *user) waiting(record lab.Record) bool {
	return record.State == "parking" || record.State == "parked" && u.CommandLine() == "" && u.draft == ""
}
