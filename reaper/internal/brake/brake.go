// Package brake buys the time that parks need. When memory would run out before
// they are done, it pauses whatever is growing in the watched panes, and lets it
// go on once there is room or nothing is left to park.
package brake

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/tmuxctl"
)

// Settings are the user's choices. The zero value does nothing.
type Settings struct {
	// Limit is the longest that one pause may last, or 0 to make none.
	Limit time.Duration
	// LastResort lets the brake end a grower when parking cannot make room for it.
	LastResort bool
}

// Outlook is what the daemon knows and the brake goes by.
type Outlook struct {
	Settings
	// Read takes a reading of memory.
	Read func() []pressure.Scope
	// Sockets are those of the tmux servers whose panes may be paused.
	Sockets []string
	// Spared are the panes of the sessions that are being parked, or are about to be.
	Spared []tmuxctl.Ref
	// Helps reports whether parks are under way, or can begin, that relieve a scope which is short.
	Helps func(pressure.Scope) bool
}

// Brake is the goroutine that Run makes of it, and the way to tell that one things.
type Brake struct {
	machine Machine
	pauser  Pauser
	report  func(Event)

	outlook atomic.Pointer[Outlook]
	changed chan struct{}

	// The rest is Run's own.
	controller controller
	panes      paneList
	growth     growth
	// paused are the jobs of the present stretch, and held their processes.
	paused []Job
	held   map[proctree.ID]Method
	// marked holds the former oom_score_adj of each process that was given a higher one.
	marked map[proctree.ID]int
	// dying were ended, and have yet to give their memory back.
	dying   []proctree.ID
	endedAt time.Time
}

// New returns a brake that does nothing before it has an outlook. report must not block.
func New(machine Machine, pauser Pauser, report func(Event)) *Brake {
	b := &Brake{
		machine: machine, pauser: pauser, report: report, changed: make(chan struct{}, 1),
		held: map[proctree.ID]Method{}, marked: map[proctree.ID]int{},
	}
	b.outlook.Store(&Outlook{})
	return b
}

// Update replaces the outlook. It never blocks.
func (b *Brake) Update(outlook Outlook) {
	b.outlook.Store(&outlook)
	select {
	case b.changed <- struct{}{}:
	default:
	}
}

// Run works the brake until ctx is done, and leaves nothing paused.
func (b *Brake) Run(ctx context.Context) {
	defer b.panes.wait()
	for {
		var next <-chan time.Time
		if outlook := b.outlook.Load(); outlook.Settings == (Settings{}) {
			b.standDown(TurnedOff)
		} else {
			next = time.After(b.turn(ctx, outlook))
		}
		select {
		case <-ctx.Done():
			b.standDown(TurnedOff)
			return
		case <-b.changed:
		case <-next:
		}
	}
}

// turn reads memory, acts on it, and returns how long to wait.
func (b *Brake) turn(ctx context.Context, outlook *Outlook) time.Duration {
	if b.controller.on() {
		if err := b.pauser.Renew(); err != nil {
			b.fail(err)
			b.release(Interrupted)
		} else if slices.ContainsFunc(b.paused, func(j Job) bool { return slices.Contains(outlook.Spared, j.Pane.Ref) }) {
			b.release(Interrupted)
		}
	}
	orders := b.controller.step(time.Now(), outlook.Read(), outlook.Settings, outlook.Helps)
	if orders.release != "" {
		b.release(orders.release)
	}
	if orders.release == RoomMade {
		b.fail(b.pauser.Prepare()) // the build may be far from done
	}
	if orders.calm {
		b.standDown(RoomMade)
	}
	if orders.look {
		b.look(ctx, outlook, orders)
	}
	return b.controller.wait()
}

// look finds the growers, and does to them what was ordered.
func (b *Brake) look(ctx context.Context, outlook *Outlook, orders orders) {
	current := b.panes.refresh(ctx, b.machine, outlook.Sockets)
	if len(orders.mark) == 0 && outlook.Limit > 0 {
		b.fail(b.pauser.Prepare())
	}
	if !current {
		return
	}
	began := time.Now()
	table, err := b.machine.Processes()
	if err != nil {
		b.fail(err)
		return
	}
	jobs := b.growth.scan(b.machine, table, b.panes.without(outlook.Spared), time.Now())
	b.controller.looked(began, time.Now())

	for _, scope := range orders.pause {
		b.pause(table, scope, within(scope, jobs))
	}
	// What is paused does no harm. What could not be is treated as if parks were no help.
	jobs = slices.DeleteFunc(jobs, func(j job) bool { return !slices.ContainsFunc(j.growers, b.running) })
	for _, scope := range slices.Concat(orders.pause, orders.mark) {
		b.mark(within(scope, jobs))
	}
	for _, scope := range orders.end {
		b.end(scope, within(scope, jobs))
	}
}

func (b *Brake) running(p grower) bool { return b.held[p.ID] == "" }

func within(scope pressure.Scope, jobs []job) []job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j job) bool { return !scope.Holds(j.group) })
}

// pause pauses jobs, as far as that can be done unnoticed.
func (b *Brake) pause(table *proctree.Table, scope pressure.Scope, jobs []job) {
	var fresh []Job
	for _, j := range jobs {
		method, err := holder{b.machine, b.pauser, table, b.held}.hold(j)
		b.fail(err)
		if described := j.describe(method); method != "" && !slices.ContainsFunc(b.paused, described.same) {
			b.paused, fresh = append(b.paused, described), append(fresh, described)
		}
		if err != nil {
			// Half a pause buys nothing.
			b.release(Interrupted)
			b.controller.rest(time.Now(), retryAfter)
			return
		}
	}
	if len(b.held) > 0 {
		b.controller.engage(time.Now(), scope)
	}
	if len(fresh) > 0 {
		b.report(Event{Kind: Paused, Scope: scope, Rate: b.controller.rate(scope), Jobs: fresh})
	}
}

func (b *Brake) release(why Reason) {
	b.fail(b.pauser.Release())
	lasted := b.controller.disengage(time.Now())
	if len(b.paused) > 0 {
		b.report(Event{Kind: Released, Why: why, Lasted: lasted, Jobs: b.paused})
	}
	b.paused = nil
	clear(b.held)
}

// standDown leaves every process as it was found.
func (b *Brake) standDown(why Reason) {
	b.release(why)
	b.unmark()
	b.growth = growth{}
}

func (b *Brake) fail(err error) {
	if err != nil {
		b.report(Event{Kind: Failed, Err: err})
	}
}
