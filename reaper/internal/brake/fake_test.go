package brake

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/pause"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

const (
	mib = 1 << 20
	gib = 1 << 30
	// The pid of the fake tmux server, and the default lines on 8 GiB.
	server                 = 10
	parkBelow, refuseBelow = 8 * gib / 5, 8 * gib / 15
)

func host(free int64) pressure.Scope {
	s := pressure.Scope{
		Kind: pressure.Host, Name: "host", Sized: true, Limit: 8 * gib, Used: 8*gib - free,
		ParkBelow: parkBelow, RefuseBelow: refuseBelow,
	}
	if free < refuseBelow {
		s.Level = pressure.Critical
	} else if free < parkBelow {
		s.Level = pressure.Low
	}
	return s
}

// fake is a laptop of 8 GiB with its idle sessions, and the daemon that parks them. It is for a synctest bubble.
type fake struct {
	*testing.T
	mu        sync.Mutex
	processes map[int]*process
	panes     []Pane
	free      int64
	// least is the least that was ever free.
	least int64
	// idle is what the sessions that can be parked hold, and leaving what those being parked do.
	idle, leaving int64
	parkTakes     time.Duration
	// scopes says whether panes have cgroups of their own, and tracing whether that is allowed.
	scopes, tracing bool
	tmuxTakes       time.Duration
	guardGone       bool
	events          []Event
	// stops is the pids that were sent SIGSTOP, in order.
	stops []int

	brake   *Brake
	outlook Outlook
}

type process struct {
	proctree.Process
	role world.Role
	pause.Signs
	// memory grows at rate bytes a second, up to want.
	memory, rate, want int64
	held               Method
	lost               time.Duration
	oomScore           int
}

func newFake(t *testing.T) *fake {
	t.Helper()
	f := &fake{
		T:         t,
		processes: map[int]*process{server: {Process: proctree.Process{ID: proctree.ID{PID: server}, Session: server, Group: server}, role: world.Essential}},
		free:      4 * gib, least: 4 * gib, idle: 4 * gib, parkTakes: time.Second, tracing: true,
	}
	f.brake = New(f, f, f.list, func(e Event) { f.with(func() { f.events = append(f.events, e) }) })
	f.outlook = Outlook{
		Settings: Settings{Limit: 30 * time.Second},
		Read: func() (scopes []pressure.Scope) {
			f.with(func() { scopes = append(scopes, host(f.free)) })
			return scopes
		},
		Helps: func(pressure.Scope) (helps bool) { f.with(func() { helps = f.idle+f.leaving > 0 }); return helps },
	}
	return f
}

func (f *fake) with(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// shell opens a pane.
func (f *fake) shell() *process {
	p := f.child(f.processes[server], "bash")
	p.Session, p.Group, p.Foreground, p.TTY, p.JobControl = p.PID, p.PID, p.PID, uint64(p.PID), true
	f.panes = append(f.panes, Pane{Ref: tmuxctl.Ref{Server: tmuxctl.Server{PID: server}, ID: string(rune(p.PID))}, Root: p.PID})
	return p
}

func (f *fake) child(parent *process, name string) *process {
	p := &process{Process: parent.Process}
	p.PID, p.Parent, p.Name, p.Mine = slices.Max(slices.Collect(maps.Keys(f.processes)))+1, parent.PID, name, true
	f.processes[p.PID] = p
	return p
}

// command is a child in a group of its own, in the foreground.
func (f *fake) command(parent *process, name string) *process {
	p := f.child(parent, name)
	p.Group, p.Foreground, parent.Foreground = p.PID, p.PID, p.PID
	return p
}

// detached is a child in a session of its own, with no terminal.
func (f *fake) detached(parent *process, name string) *process {
	p := f.child(parent, name)
	p.Group, p.Session, p.TTY = p.PID, p.PID, 0
	return p
}

func (p *process) grows(rate, want int64) *process {
	p.rate, p.want = rate, want
	return p
}

// surveyed gives the brake the panes as they are now, and as if that were a while ago.
func (f *fake) surveyed() {
	f.outlook.Servers = []Listing{{tmuxctl.Server{PID: server}, slices.Clone(f.panes), time.Now().Add(-time.Minute)}}
}

// run lets so much time pass, and checks that the brake leaves nothing behind when it is stopped.
func (f *fake) run(length time.Duration, atEnd ...func()) {
	f.Helper()
	ctx, stop := context.WithCancel(f.Context())
	var running sync.WaitGroup
	if f.outlook.Servers == nil {
		f.surveyed()
	}
	f.brake.Update(f.outlook)
	running.Go(func() { f.brake.Run(ctx) })
	const tick = 5 * time.Millisecond
	for range length / tick {
		time.Sleep(tick)
		f.with(func() { f.pass(tick) })
	}
	for _, check := range atEnd {
		f.with(check)
	}
	stop()
	running.Wait()
	for _, p := range f.processes {
		if p.held != "" || p.oomScore != 0 {
			f.Errorf("%s is left paused by %q, with the score %d", p.Name, p.held, p.oomScore)
		}
	}
}

func (f *fake) pass(elapsed time.Duration) {
	for _, p := range f.processes {
		if p.held != "" {
			p.lost += elapsed
			continue
		}
		gain := min(int64(float64(p.rate)*elapsed.Seconds()), p.want-p.memory)
		p.memory, f.free = p.memory+gain, f.free-gain
	}
	f.least = min(f.least, f.free)
	if scope := host(f.free); scope.Level > pressure.OK && scope.Shortfall() > f.leaving && f.idle > 0 {
		size := min(f.idle, 256*mib)
		f.idle, f.leaving = f.idle-size, f.leaving+size
		time.AfterFunc(f.parkTakes, func() { f.with(func() { f.leaving, f.free = f.leaving-size, f.free+size }) })
	}
}

func (f *fake) eventsOf(kind Kind) []Event {
	return slices.DeleteFunc(slices.Clone(f.events), func(e Event) bool { return e.Kind != kind })
}

func (f *fake) list(ctx context.Context, _ string) (panes []tmuxctl.Pane, err error) {
	select {
	case <-ctx.Done():
	case <-time.After(f.tmuxTakes):
	}
	for _, p := range f.panes {
		panes = append(panes, tmuxctl.Pane{Ref: p.Ref, PID: p.Root, Options: map[string]string{model.BrakeOption: fmt.Sprint(!p.OptsOut)}})
	}
	return panes, ctx.Err()
}

func (f *fake) Processes([]int) (all []world.Process, err error) {
	f.with(func() {
		for _, pid := range slices.Sorted(maps.Keys(f.processes)) {
			all = append(all, world.Process{Process: f.processes[pid].Process, Memory: f.processes[pid].memory})
		}
	})
	return all, nil
}

// on changes or reads a process, unless it has gone.
func (f *fake) on(pid int, do func(*process)) (err error) {
	f.with(func() {
		if p := f.processes[pid]; p != nil {
			do(p)
		} else {
			err = proctree.ErrGone
		}
	})
	return err
}

func (f *fake) Lookup(pid int) (found proctree.Process, err error) {
	err = f.on(pid, func(p *process) { found = p.Process; found.Stopped = p.Stopped || p.held == Signals })
	return found, err
}

func (f *fake) Role(of proctree.Process) (role world.Role) {
	_ = f.on(of.PID, func(p *process) { role = p.role })
	return role
}

func (f *fake) Signs(pid int) (signs pause.Signs, err error) {
	err = f.on(pid, func(p *process) { signs = p.Signs })
	return signs, err
}

func (f *fake) Group(int) pressure.Group { return "/agents" }

// PaneScope takes the processes that were made after a pane's shell, and before the next, for its cgroup.
func (f *fake) PaneScope(root int) (dir string, members []int) {
	for pid := root; f.scopes && f.on(pid, func(*process) {}) == nil; pid++ {
		if pid > root && slices.ContainsFunc(f.panes, func(p Pane) bool { return p.Root == pid }) {
			break
		}
		members = append(members, pid)
	}
	return string(rune(root)), members
}

func (f *fake) SetOOMScore(id proctree.ID, score int) (former int, err error) {
	err = f.on(id.PID, func(p *process) { former, p.oomScore = p.oomScore, score })
	return former, err
}

func (f *fake) Kill(id proctree.ID) error {
	return f.on(id.PID, func(p *process) { f.free += p.memory; delete(f.processes, id.PID) })
}

func (f *fake) Meter(pressure.Settings) world.Meter { return nil }

func (f *fake) CanTrace() bool { return f.tracing }

func (f *fake) Pauser([]string) world.Pauser { return f }
func (f *fake) Recover() error               { return nil }
func (f *fake) Prepare() error               { return nil }

func (f *fake) Renew() (err error) {
	f.with(func() {
		if f.guardGone {
			err = errors.New("the guard has gone")
		}
	})
	return err
}

func (f *fake) Freeze(dir string) error {
	_, members := f.PaneScope(int([]rune(dir)[0]))
	for _, pid := range members {
		_ = f.on(pid, func(p *process) { p.held = Freezer })
	}
	return nil
}

func (f *fake) Trace(ids []proctree.ID) (traced []proctree.ID, err error) {
	for _, id := range ids {
		_ = f.on(id.PID, func(p *process) {
			if f.tracing && !p.Traced {
				p.held, traced = Tracing, append(traced, id)
			}
		})
	}
	return traced, nil
}

func (f *fake) Stop(id proctree.ID) error {
	return f.on(id.PID, func(p *process) { p.held, f.stops = Signals, append(f.stops, id.PID) })
}

func (f *fake) Release(bool) error {
	f.with(func() {
		f.guardGone = false
		for _, p := range f.processes {
			p.held = ""
		}
	})
	return nil
}
