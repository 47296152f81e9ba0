// Package sim is a made-up machine on which the real daemon and commands run, in
// testing/synctest, amid faults. It watches every key, signal and write, and
// reports any that breaks a promise. One seed gives one run, exactly.
//
// The bubble's clock is the scheduler. Each outside call first sleeps for a time,
// to the nanosecond, that follows from the seed, the caller, the call and the
// moment; so does each fault. No goroutine's luck depends on another's.
package sim

import (
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/reaper/reaper/reaper/internal/model"
)

// Machine is the whole made-up world. Its exported methods take its lock, and the
// others are called with it held. Nothing sleeps while it is held.
type Machine struct {
	// Settings are given to each reaper as it starts.
	Settings model.Settings

	mu     sync.Mutex
	seed   uint64
	start  time.Time
	faults Faults
	trace  []string
	broken []string

	processes []*process
	spawned   uint64
	servers   []*server
	sessions  []*Session
	reapers   []*Reaper
	builds    []*Build
	disk      disk
	// build is the memory that no session holds.
	build int64
	// droverDelay is how long Drover takes, and is 0 if it is not installed.
	droverDelay time.Duration
	// socketOf has, by pid, every tmux server that there has been.
	socketOf map[int]string
	// env is the environment of the next reaper.
	env      map[string]string
	hooks    []*hook
	attempts int
	pauses   int

	running sync.WaitGroup
	ctx     context.Context
	stop    context.CancelFunc
}

// Faults are chances, each for one call of its kind.
type Faults struct {
	Crash      float64 // of reaper, just before or after a write or a key
	Suspend    float64 // of a command, as by Ctrl-Z, at any call
	WriteFails float64
	SlowWrite  float64
	TmuxHangs  float64
	AnswerLost float64 // tmux does what it was asked, and the call times out
	AgentStall float64 // as a key reaches it
	SlowShell  float64
}

// New returns a machine with two tmux servers and nothing in them. Call it inside a
// bubble, and Close it.
func New(seed uint64) *Machine {
	m := &Machine{seed: seed, start: time.Now(), disk: newDisk(), socketOf: map[int]string{}}
	m.ctx, m.stop = context.WithCancel(context.Background())
	m.Settings = model.Settings{
		Schedule: model.ScheduleSettings{Idle: model.Never, Every: 10 * time.Second, CloseFinished: model.CloseAuto},
		Pressure: model.PressureSettings{Idle: 2 * time.Second, HostIdle: 2 * time.Second},
		Survey:   model.SurveySettings{Every: 15 * time.Second},
		Shelf:    model.ShelfSettings{Archive: time.Hour},
		Agents:   map[string]model.AgentSettings{agentName: {Park: true, Idle: model.Never, CPUQuiet: time.Minute}},
	}
	for _, socket := range sockets {
		m.startServer(socket)
	}
	return m
}

var sockets = []string{"/tmux/a", "/tmux/b"}

// Close ends all that runs on the machine.
func (m *Machine) Close() {
	m.Do(func() {
		for _, r := range m.reapers {
			r.dead = true
		}
	})
	m.stop()
	m.running.Wait()
}

// Do runs f with the lock held.
func (m *Machine) Do(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
}

func (m *Machine) after(d time.Duration, f func()) { time.AfterFunc(d, func() { m.Do(f) }) }

// Until waits for a condition, which is tested with the lock held, and reports whether it came in time.
func (m *Machine) Until(timeout time.Duration, holds func() bool) (held bool) {
	for start := time.Now(); ; time.Sleep(min(10*time.Millisecond+time.Since(start)/20, timeout-time.Since(start))) {
		if m.Do(func() { held = holds() }); held || time.Since(start) >= timeout {
			return held
		}
	}
}

func (m *Machine) say(who, format string, args ...any) {
	m.trace = append(m.trace, fmt.Sprintf("%9.4f %-12s ", time.Since(m.start).Seconds(), who)+fmt.Sprintf(format, args...))
}

func (m *Machine) breaks(promise, format string, args ...any) {
	m.say("BROKEN", promise+": "+format, args...)
	m.broken = append(m.broken, m.trace[len(m.trace)-1])
}

// Trace is all that has happened, a line for each.
func (m *Machine) Trace() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(m.trace, "\n")
}

// dice are the luck of one thing at one moment.
type dice struct{ *rand.PCG }

func (m *Machine) dice(who, what string) dice {
	about := uint64(crc32.ChecksumIEEE([]byte(who)))<<32 | uint64(crc32.ChecksumIEEE([]byte(what)))
	return dice{rand.NewPCG(about+m.seed*0x9e3779b97f4a7c15, uint64(time.Since(m.start)))}
}

func (d dice) below(n int) int { return int(d.Uint64() % uint64(n)) }

func (d dice) chance(p float64) bool { return p > 0 && float64(d.Uint64()) < p*math.MaxUint64 }

func (d dice) upTo(most time.Duration) time.Duration { return 1 + time.Duration(d.below(int(most))) }

func oneOf[T any](d dice, choices ...T) T { return choices[d.below(len(choices))] }

// hook is called once, with the lock held, as a reaper is about to make a call.
type hook struct {
	call string
	do   func(*Reaper)
}

// Before has do called once, when a reaper is about to make the call that begins with these words.
func (m *Machine) Before(call string, do func(*Reaper)) {
	m.Do(func() { m.hooks = append(m.hooks, &hook{call, do}) })
}
