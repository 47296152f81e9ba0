package sim

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/park"
	"github.com/reaper/reaper/reaper/internal/report"
	"github.com/reaper/reaper/reaper/internal/resume"
	"github.com/reaper/reaper/reaper/internal/shelve"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

const (
	// calmLength is how long all may take to settle once faults stop.
	calmLength = 12 * time.Minute
	message    = "a message"
)

// Result is what came of one run.
type Result struct {
	// Attempts counts the parks that got as far as their record, and Pauses the processes that were paused.
	Attempts, Pauses int
	Broken           []string
	Trace            string
}

// Run is one whole run: a storm of users, commands and faults, and then a calm. The
// seed picks the rates too, so that some storms are mild. Call it inside a bubble.
func Run(seed uint64) Result {
	m := New(seed)
	d := m.dice("run", "rates")
	m.configure(d)
	stormLength := oneOf(d, 20*time.Second, 30*time.Second, 45*time.Second, 2*time.Minute)
	storm, calm := context.WithTimeout(m.ctx, stormLength)
	defer calm()
	var stormers sync.WaitGroup
	every := func(who string, most time.Duration, act func(dice)) {
		stormers.Go(func() {
			for world.Sleep(storm, m.dice(who, "waits").upTo(most)) == nil {
				act(m.dice(who, "acts"))
			}
		})
	}
	for range 4 + d.below(5) {
		s := m.Session(habits(d))
		every(s.ID, oneOf(d, time.Second, 3*time.Second, 10*time.Second), func(d dice) { m.Do(func() { s.act(d) }) })
	}
	m.running.Go(m.supervise)
	every("commands", oneOf(d, 2*time.Second, 10*time.Second), m.command)
	every("build", 20*time.Second, func(d dice) { m.Do(func() { m.leave(int64(d.below(4 * gibibyte))) }) })
	if m.Settings.Pressure.Brake > 0 {
		every("make", 20*time.Second, func(d dice) { m.Do(func() { m.startBuild(job(d)) }) })
	}
	every("mishaps", oneOf(d, 15*time.Second, time.Minute, time.Hour), func(d dice) { m.Do(func() { m.mishap(d) }) })
	stormers.Wait()

	m.Do(m.calm)
	var left string
	if !m.Until(calmLength, func() bool {
		m.disk.pausedAt = cmp.Or(m.disk.pausedAt, time.Now()) // a command of the storm may have turned it on again
		left = m.unfinished()
		return left == "" && time.Since(m.start) > stormLength+10*time.Second
	}) {
		m.Do(func() { m.breaks(allEnds, "%s", left) })
	}
	m.Do(func() {
		for _, r := range m.reapers {
			r.checkSampler()
		}
	})
	result := Result{Trace: m.Trace()}
	m.Do(func() { result.Attempts, result.Pauses, result.Broken = m.attempts, m.pauses, m.broken })
	m.Close()
	return result
}

func (m *Machine) configure(d dice) {
	rate := func(most float64) float64 { return oneOf(d, 0, most/10, most/3, most) }
	m.faults = Faults{
		Crash: rate(0.02), Suspend: rate(0.002), WriteFails: rate(0.05), SlowWrite: rate(0.05),
		TmuxHangs: rate(0.005), AnswerLost: rate(0.05), AgentStall: rate(0.2), SlowShell: rate(0.3),
	}
	m.Settings.Schedule.Every = oneOf(d, 2*time.Second, 10*time.Second)
	m.droverDelay = oneOf(d, 0, 0, 0, 50*time.Millisecond, 20*time.Second)
	m.Settings.Schedule.Idle = oneOf(d, time.Second, 3*time.Second, 20*time.Second)
	m.Settings.Orphans.Grace = oneOf(d, 0, time.Second, time.Second, 10*time.Second)
	if d.chance(0.5) {
		m.Settings.Survey.TmuxSockets = sockets
	}
	if d.chance(0.4) {
		m.Settings.Pressure.Brake = oneOf(d, time.Second, 5*time.Second, 30*time.Second)
		m.Settings.Pressure.LastResort = oneOf(d, model.LastResortOff, model.LastResortEnd)
	}
	m.say("seed", "%d: %+v", m.seed, m.faults)
}

func habits(d dice) Habits {
	return Habits{
		Root: d.chance(0.3), Server: d.below(len(sockets)), BySignal: d.chance(0.2), Doubt: d.chance(0.1),
		Asks: d.chance(0.1), Refuses: d.chance(0.03), Misnames: d.chance(0.03), Helper: d.chance(0.5),
		Shares: d.chance(0.1), Detaches: d.chance(0.1),
		ExitDelay: oneOf(d, 0, 0, 0, 0, 0, 2*time.Second, 30*time.Second),
	}
}

func job(d dice) Job {
	return Job{Size: int64(1+d.below(4)) * gibibyte, Rate: gibibyte << d.below(4) / 2, Scoped: d.chance(0.3), Traceable: d.chance(0.5)}
}

// supervise starts the daemon again whenever it has ended.
func (m *Machine) supervise() {
	for world.Sleep(m.ctx, m.dice("supervisor", "waits").upTo(5*time.Second)) == nil {
		select {
		case <-m.Daemon(false).process.exited:
		case <-m.ctx.Done():
		}
	}
}

// act is one thing that a user, or the agent by itself, does with a session.
func (s *Session) act(d dice) {
	a := s.running
	if a == nil {
		s.comeBack(d)
		return
	}
	m, p := s.m, a.pane
	idle := a.hasBox() && a.reading() && !a.suspended
	switch roll := d.below(100); {
	case p.watched || p.inMode || a.suspended || p.options[keepOption] != "" || !a.dialogSince.IsZero():
		a.relax()
	case strings.Contains(a.box, userText) && idle:
		m.say(s.ID, "its user clears %q", a.box)
		a.box, a.cursor, a.draftSince = "", 0, time.Time{}
	case roll < 12:
		p.visit(d, userText+userText)
	case roll < 17:
		p.visit(d, "")
	case roll < 25 && idle:
		a.work(d.upTo(5 * time.Second))
	case roll < 28 && idle:
		m.say(s.ID, "opens a dialog")
		a.dialogSince = time.Now()
	case roll < 31:
		m.say(s.ID, "is kept")
		p.set(keepOption, "on")
	case roll < 33:
		m.say(s.ID, "is scrolled")
		p.inMode = true
	case roll < 35 && idle && p.shell != nil && len(p.queue) == 0:
		m.say(s.ID, "is suspended")
		a.suspended = true
	case roll < 38:
		a.exit(oneOf(d, killed, killed, byUser))
	case roll < 42:
		oneOf(d, a, s.last).dropHelper()
	}
}

// relax ends whatever the user had going with an agent, but for a draft.
func (a *agentProcess) relax() {
	a.m.say(a.ID, "is left alone")
	p := a.pane
	p.watched, p.inMode, a.suspended, a.dialogSince = false, false, false, time.Time{}
	p.set(keepOption, "")
	p.read()
}

// visit has the user switch to a pane, type without looking, and soon leave.
func (p *pane) visit(d dice, text string) {
	m := p.server.m
	if p.server.hung() || p.root.gone {
		return
	}
	m.say(p.String(), "its user comes, and types %q", text)
	p.watched, p.inMode = true, false
	if text != "" {
		p.send(input{text: text})
	}
	m.after(d.upTo(oneOf(d, 50*time.Millisecond, 3*time.Second)), func() { p.watched = false })
}

// comeBack has the user return to a session that is not running.
func (s *Session) comeBack(d dice) {
	record := s.record()
	var p *pane
	if record.Pane != nil {
		p = s.m.pane(record.Pane.Ref)
	}
	switch {
	case p != nil && d.chance(0.05):
		p.visit(d, userText)
	case p != nil && p.listening() && p.line != "" && p.line == record.Pane.Typed && !p.server.hung():
		s.m.say(s.ID, "its user presses Enter")
		p.inMode = false
		p.send(input{keys: tmuxctl.Enter})
	case d.chance(0.3):
		s.open()
	}
}

// command starts one of reaper's commands, on a session picked at random.
func (m *Machine) command(d dice) {
	id := oneOf(d, m.sessions...).ID
	name := oneOf(d, "park-now", "park-now", "park-now", "wake", "wake", "send", "restore", "restore", "gate", "park", "status", "auto", "drop")
	m.Start(name, func(ctx context.Context, w *world.World) (err error) {
		switch name {
		case "park-now":
			return ParkNow(ctx, w)
		case "wake":
			_, err = resume.Wake(ctx, w, id, false)
		case "send":
			return resume.Send(ctx, w, id, message, 10*time.Second, false)
		case "restore":
			return Restore(ctx, w)
		case "gate":
			return Gate(ctx, w)
		case "park":
			_, err = shelve.Session(ctx, w, id, model.ShelveOptions{NoClose: true})
		case "status":
			_, err = report.Full(ctx, w)
		case "auto":
			err = errors.Join(w.Store.SetPaused(true), world.Sleep(ctx, 5*time.Second), w.Store.SetPaused(false))
		case "drop":
			_, err = shelve.Drop(ctx, w, id)
		}
		return err
	})
}

// ParkNow is "reaper park-now --idle 0". It fails if a park does.
func ParkNow(ctx context.Context, w *world.World) error {
	report, err := shelve.Pass(ctx, w, model.Request{Idle: new(time.Duration)}, func(model.Session, int, int) {})
	for _, s := range report.Sessions {
		if s.Result == shelf.ResultFailed {
			err = errors.Join(err, errors.New(s.String()))
		}
	}
	return err
}

// Restore is "reaper restore".
func Restore(ctx context.Context, w *world.World) (failures error) {
	err := resume.Restore(ctx, w, func(_ model.Parked, err error) { failures = errors.Join(failures, err) })
	return errors.Join(err, failures)
}

// Gate is "reaper gate".
func Gate(ctx context.Context, w *world.World) error { return park.Gate(ctx, w, w.OwnGroup()) }

func (m *Machine) mishap(d dice) {
	switch roll := d.below(4); {
	case roll == 0 && len(m.servers) > 0:
		oneOf(d, m.servers...).kill()
	case roll == 1:
		m.fillDisk(true)
		m.after(d.upTo(time.Minute), func() { m.fillDisk(false) })
	case roll == 2 && len(m.reapers) > 0:
		r := oneOf(d, m.reapers...)
		m.say(r.name, "gets SIGTERM")
		r.Stop()
	default:
		for _, r := range m.reapers {
			if r.daemon && !r.dead {
				r.guardKilled = d.chance(0.5)
				r.crash()
			}
		}
	}
}

// calm ends the faults, and has every user leave. Nothing more is due to be parked.
func (m *Machine) calm() {
	m.say("storm", "ends")
	m.faults, m.disk.full, m.disk.pausedAt = Faults{}, false, time.Now()
	m.leave(4 * gibibyte)
	for _, s := range m.sessions {
		if s.running != nil {
			s.running.relax()
		}
	}
	for _, s := range m.servers {
		for _, p := range s.panes {
			p.watched, p.inMode = false, false
		}
	}
}
