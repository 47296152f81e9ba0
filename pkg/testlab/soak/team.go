package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// crewSize is two users of each shell, and two whose agent is its pane's root.
const crewSize = 10

// team is one lab and its users.
type team struct {
	*lab.Lab
	t      lab.T
	random *rand.Rand
	counts *tally
	users  []*user
	// sessions counts the tmux sessions made for users.
	sessions atomic.Int64

	// mu guards the rest, and each user's plan, against hooks.
	mu sync.Mutex
	// stepsToKill counts down to the step after which reaper is killed.
	stepsToKill int
	killDelay   time.Duration
	// open is set while hooks may start something, and acting waits for what they started.
	open   bool
	acting sync.WaitGroup
}

func newTeam(t lab.T, random *rand.Rand, counts *tally) *team {
	c := &team{Lab: lab.New(t, lab.WithEnv("STANDIN_NUDGE="+mockapi.WriteEssay)), t: t, random: random, counts: counts}
	c.Set("survey.cpu_quiet", "60s")
	// Or else tmux would take a quick typist's prefix key for part of a paste.
	c.Tmux("set-option", "-g", "assume-paste-time", "0")
	c.users = make([]*user, crewSize)
	if !together(crewSize, func(i int) { c.users[i] = newUser(c, i) }) {
		t.Fatalf("a session did not start")
	}
	c.At(lab.AnyStep, c.atStep)
	return c
}

// round is one pass under interference, the passes that clear up after it, and the check.
func (c *team) round() {
	c.plan()
	pass := c.Reaper("park-now", "--idle", "0")
	c.mu.Lock()
	c.open = false
	c.mu.Unlock()
	c.acting.Wait()
	killed := pass.Code == 128+int(syscall.SIGKILL)
	if killed {
		c.counts.add(reapersKilled)
	}

	c.each((*user).leave)
	shelf := c.settle()
	c.each(func(u *user) { u.check(shelf.Of(u.Agent), killed, pass.Stderr) })
	strays, _ := filepath.Glob(filepath.Join(c.Dir, "*stray*")) // the pattern is well formed
	for _, path := range strays {
		c.counts.add(strayLines)
		c.t.Logf("a shell ran the draft that makes %s (%v)", path, os.Remove(path))
	}
}

// each calls do for every user at once. One whose wait fails is shown, and replaced.
func (c *team) each(do func(*user)) {
	together(len(c.users), func(i int) {
		u := c.users[i]
		if together(1, func(int) { do(u) }) {
			return
		}
		c.counts.add(stuck)
		processes := c.Run("ps", "-o", "pid,ppid,tpgid,stat,wchan,args", "-t", u.Format("#{pane_tty}")).Stdout
		c.t.Logf("%s\n%s\n%s\n%s", labels[stuck], u, u.History(), processes)
		u.Kill()
		c.users[i] = newUser(c, i)
	})
}

// jitter is about as long as reaper takes from one step to the next.
func (c *team) jitter() time.Duration { return time.Duration(c.random.IntN(80)) * time.Millisecond }

func (c *team) plan() {
	c.mu.Lock()
	defer c.mu.Unlock()
	// One pass in two is killed, unless it takes fewer steps than it might.
	c.open, c.stepsToKill, c.killDelay = true, 1+c.random.IntN(2*8*crewSize), c.jitter()
	for _, u := range c.users {
		agent, err := proctree.Lookup(u.PID)
		if err != nil {
			c.t.Fatalf("%s is gone between two rounds: %v", u, err)
		}
		u.plan = &plan{
			process: agent.ID,
			act:     acts[c.random.IntN(len(acts))],
			step:    moments[c.random.IntN(len(moments))],
			racing:  c.random.IntN(4) > 0,
			delay:   c.jitter(),
			pause:   c.jitter(),
			halting: c.random.IntN(2) == 0,
		}
		// Its pane would go with it, and its client.
		if u.root && u.act == die {
			u.act = nothing
		}
	}
}

func (c *team) atStep(step lab.Step) {
	c.mu.Lock()
	if !c.open {
		c.mu.Unlock()
		return
	}
	c.acting.Add(1)
	defer c.acting.Done()
	if c.stepsToKill--; c.stepsToKill == 0 {
		if reaper, err := proctree.Lookup(step.PID); err == nil {
			c.after(c.killDelay, func() { _ = reaper.Signal(syscall.SIGKILL) }) // it may have finished
		}
	}
	u := c.users[slices.IndexFunc(c.users, func(u *user) bool { return u.ID == step.Pane.ID })]
	c.mu.Unlock()

	switch {
	case step.Name != u.step:
	case u.racing:
		c.after(u.delay, u.interfere)
	default:
		u.interfere()
	}
	switch step.Name {
	case "chosen":
		u.tried = true
		c.counts.add(attempts)
	case "pasted":
		u.lastLookBegun.Store(true)
	}
}

func (c *team) after(delay time.Duration, do func()) {
	c.acting.Go(func() {
		time.Sleep(delay)
		do()
	})
}

// settle runs passes in which nothing is due, as the daemon's surveys would come.
func (c *team) settle() (shelf lab.Status) {
	const most = 4
	for range most {
		c.Reaper("park-now").WantCode(0)
		shelf = c.Status()
		if !slices.ContainsFunc(c.users, func(u *user) bool { return u.waiting(shelf.Of(u.Agent)) }) {
			break
		}
	}
	return shelf
}
