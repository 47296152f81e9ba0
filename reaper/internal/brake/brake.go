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
	"github.com/reaper/reaper/reaper/internal/world"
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
	// Servers are the tmux servers whose panes may be paused, as the last survey saw them.
	Servers []Listing
	// Spared are the panes of the sessions that are being parked.
	Spared []tmuxctl.Ref
	// Helps reports whether parks are under way, or can begin, that relieve a scope which is short.
	Helps func(pressure.Scope) bool
}

// Brake is the goroutine that Run makes of it, and the way to tell that one things.
type Brake struct {
	machine world.Growers
	pauser  world.Pauser
	report  func(Event)

	outlook atomic.Pointer[Outlook]
	changed chan struct{}

	// The rest is Run's own.
	controller controller
	listings   listings
	growth     growth
	// knownAt is when growth was last true to life. A pause keeps it so.
	knownAt time.Time
	// paused are the jobs of the present stretch, growing the same with their growers, and held their processes.
	paused  []Job
	growing []job
	held    map[proctree.ID]Method
	// marked holds the former oom_score_adj of each process that was given a higher one.
	marked map[proctree.ID]int
	// dying were ended, and have yet to give their memory back.
	dying   []proctree.ID
	endedAt time.Time
}

// New returns a brake that does nothing before it has an outlook. report must not block.
func New(machine world.Growers, pauser world.Pauser, list Lister, report func(Event)) *Brake {
	b := &Brake{
		machine: machine, pauser: pauser, report: report, changed: make(chan struct{}, 1),
		listings: listings{list: list, asked: map[tmuxctl.Server]time.Time{}},
		held:     map[proctree.ID]Method{}, marked: map[proctree.ID]int{},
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
	b.fail(b.pauser.Recover())
	defer b.listings.asking.Wait()
	for {
		var next <-chan time.Time
		if outlook := b.outlook.Load(); outlook.Settings == (Settings{}) {
			b.standDown()
		} else {
			next = time.After(b.turn(ctx, outlook))
		}
		select {
		case <-ctx.Done():
			b.standDown()
			return
		case <-b.changed:
		case <-next:
		}
	}
}

// turn reads memory, acts on it, and returns how long to wait.
func (b *Brake) turn(ctx context.Context, outlook *Outlook) time.Duration {
	b.listings.watch(outlook.Servers)
	if b.controller.on() {
		if err := b.pauser.Renew(); err != nil {
			b.fail(err)
			b.release(Interrupted)
		} else if !b.stillAllowed(ctx, outlook) {
			b.release(Interrupted)
		}
	}
	b.forgetDead()
	orders := b.controller.step(time.Now(), outlook.Read(), outlook.Settings, outlook.Helps)
	if orders.release != "" {
		b.release(orders.release)
	}
	if orders.unmark {
		b.unmark()
	}
	if orders.calm {
		b.standDown()
	}
	// At the fastest rates, even a look takes too long when the growers are known.
	if orders.any() && !b.controller.on() && time.Since(b.knownAt) < lead {
		jobs, _ := b.growers(ctx, outlook)
		b.act(orders, jobs)
	}
	if orders.look {
		b.look(ctx, outlook, orders)
	}
	if orders.look && outlook.Limit > 0 {
		b.fail(b.pauser.Prepare())
	}
	return b.controller.wait()
}

// look finds the growers, and does to them what was ordered.
func (b *Brake) look(ctx context.Context, outlook *Outlook, orders orders) {
	var servers []int
	for _, listing := range outlook.Servers {
		servers = append(servers, listing.Server.PID)
	}
	began := time.Now()
	processes, err := b.machine.Processes(servers)
	b.fail(err)
	b.growth.carry(b.held, time.Now())
	b.growth.measure(processes, time.Now())
	jobs, all := b.growers(ctx, outlook)
	if b.knownAt = time.Now(); all || !orders.any() {
		b.controller.looked(began, b.knownAt) // otherwise the orders stand
	}
	b.act(orders, jobs)
}

func (b *Brake) act(orders orders, jobs []job) {
	b.pause(orders.pause, jobs)
	// What is paused does no harm. What could not be is treated as if parks were no help.
	jobs = slices.DeleteFunc(jobs, func(j job) bool { return !slices.ContainsFunc(j.growers, b.running) })
	for _, scope := range orders.end {
		if b.end(scope, within(scope, jobs)) {
			return
		}
	}
	for _, scope := range slices.Concat(orders.pause, orders.mark) {
		b.mark(within(scope, jobs))
	}
}

// growers returns the growing jobs, less any of whose pane tmux is about to tell more.
func (b *Brake) growers(ctx context.Context, outlook *Outlook) (jobs []job, all bool) {
	jobs = b.growth.jobs(b.machine, func(root proctree.Process) (Pane, bool) { return b.paneOf(outlook, root) })
	found := len(jobs)
	jobs = slices.DeleteFunc(jobs, func(j job) bool { return b.listings.confirm(ctx, j.pane) })
	return jobs, len(jobs) == found
}

func (b *Brake) paneOf(outlook *Outlook, root proctree.Process) (pane Pane, allowed bool) {
	for _, listing := range outlook.Servers {
		if listing.Server.PID == root.Parent {
			pane, allowed = b.listings.of(listing.Server).paneOf(root)
			return pane, allowed && !slices.Contains(outlook.Spared, pane.Ref)
		}
	}
	return Pane{}, false
}

// stillAllowed checks the paused jobs against what has been learnt of their panes since.
func (b *Brake) stillAllowed(ctx context.Context, outlook *Outlook) bool {
	for i, j := range b.paused {
		if root, alive := b.growth.table.Get(j.Pane.Root); alive {
			pane, allowed := b.paneOf(outlook, root)
			if b.paused[i].Pane = pane; !allowed {
				return false
			}
			b.listings.confirm(ctx, pane)
		}
	}
	return true
}

func (b *Brake) running(p grower) bool { return b.held[p.ID] == "" }

func within(scope pressure.Scope, jobs []job) []job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j job) bool { return !scope.Holds(j.group) })
}

// pause pauses the jobs in some scopes, as far as that can be done unnoticed.
func (b *Brake) pause(scopes []pressure.Scope, jobs []job) {
	for _, scope := range scopes {
		if err := b.pauseFor(scope, within(scope, jobs)); err != nil {
			b.fail(err)
			b.release(Interrupted) // half a pause buys nothing
			b.controller.rest(time.Now(), retryAfter)
			return
		}
	}
}

func (b *Brake) pauseFor(scope pressure.Scope, jobs []job) error {
	var fresh []Job
	for _, j := range jobs {
		method, err := holder{b.machine, b.pauser, b.growth.table, b.held}.hold(j)
		if err != nil {
			return err
		}
		if method != "" {
			b.growing = append(b.growing, j)
		}
		if described := j.describe(method); method != "" && !slices.ContainsFunc(slices.Concat(b.paused, fresh), described.same) {
			fresh = append(fresh, described)
		}
	}
	if len(b.held) > 0 {
		b.controller.engage(time.Now(), scope)
	}
	if b.paused = append(b.paused, fresh...); len(fresh) > 0 {
		b.report(Event{Kind: Paused, Scope: scope, Rate: b.controller.rate(scope), Jobs: fresh})
	}
	return nil
}

func (b *Brake) release(why Reason) {
	if why != RoomMade && why != TurnedOff {
		b.mark(b.growing) // once they run, the kernel may be quicker than the next look
	}
	b.fail(b.pauser.Release(why == RoomMade)) // the build may then be far from done
	b.growth.carry(b.held, time.Now())
	lasted := b.controller.disengage(time.Now())
	if len(b.paused) > 0 {
		b.knownAt = time.Now()
		b.report(Event{Kind: Released, Why: why, Lasted: lasted, Jobs: b.paused})
	}
	b.paused, b.growing = nil, nil
	clear(b.held)
}

// standDown leaves every process as it was found.
func (b *Brake) standDown() {
	b.release(TurnedOff)
	b.unmark()
	b.growth = growth{}
}

func (b *Brake) fail(err error) {
	if err != nil {
		b.report(Event{Kind: Failed, Err: err})
	}
}
