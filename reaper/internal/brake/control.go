package brake

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/pause"
)

const (
	// worstRate is the bytes a second that polling plans for. It is earlyoom's figure.
	worstRate = 6000 << 20
	// parkTime is how long a round of parks may take on a machine that is busy.
	parkTime = 5 * time.Second
	// These bound the time that is allowed from a reading to a pause. The later a pause,
	// the more sessions are parked side by side, and the less time the build loses.
	quickestReaction, slowestReaction = 50 * time.Millisecond, 500 * time.Millisecond
	// lead is how much sooner than a pause the growers are looked for.
	lead = time.Second
	// smoothing is the time over which a rate is averaged. Memory is taken in bursts.
	smoothing = 200 * time.Millisecond
	// brisk is the rate from which the processes are watched near a line, though no pause is due.
	brisk = 32 << 20
	// noise is the least fall in free memory that is worth a look at the processes.
	noise = 4 << 20

	// The waits between readings: while memory falls towards a line, near one, and far from any.
	alertPoll, nearPoll, farPoll = 10 * time.Millisecond, 100 * time.Millisecond, 4 * time.Second
	// heldPoll is the wait during a pause, all of which a build loses at its end.
	heldPoll = min(25*time.Millisecond, pause.RenewEvery)
	// idleLook is the time between looks at the processes while no pause is due.
	idleLook = 250 * time.Millisecond
	// calmAfter is how long memory must be far from a line for the brake to stand down.
	calmAfter = time.Minute
	// retryAfter is the rest after a pause that failed.
	retryAfter = 250 * time.Millisecond
)

// gauge follows one scope from reading to reading.
type gauge struct {
	pressure.Scope
	at time.Time
	// rate is how fast it fills, in bytes a second. What parks free is not set against it.
	rate float64
	// crest is the most that was free since the processes were last looked at.
	crest int64
	// braked is set while the brake is on for this scope's sake.
	braked bool
}

func (g *gauge) observe(now time.Time, scope pressure.Scope) {
	// A pause hides the rate, which will be the same afterwards.
	if elapsed := now.Sub(g.at).Seconds(); !g.at.IsZero() && elapsed > 0 && !g.braked {
		fall := float64(max(g.Free()-scope.Free(), 0))
		g.rate += (fall/elapsed - g.rate) * (1 - math.Exp(-elapsed/smoothing.Seconds()))
	}
	g.Scope, g.at, g.crest = scope, now, max(g.crest, scope.Free())
}

// wall is the free memory at which a scope counts as run out. It is 0 with the
// default lines, and lines that are set higher raise it with them.
func (g *gauge) wall() int64 { return max(g.RefuseBelow-(g.ParkBelow-g.RefuseBelow)/2, 0) }

// brakeLine is where a pause should have begun: the kernel is not yet dropping the agents' code.
func (g *gauge) brakeLine() int64 { return (g.ParkBelow + g.RefuseBelow) / 2 }

// lastLine is where the last resort should have been taken.
func (g *gauge) lastLine() int64 { return (g.RefuseBelow + g.wall()) / 2 }

func (g *gauge) reaches(line int64, within time.Duration) bool {
	return float64(g.Free()-line) < g.rate*within.Seconds()
}

// threatened reports whether parks alone would come too late, unless a pause begins in so much time.
func (g *gauge) threatened(in time.Duration) bool {
	if !g.Sized {
		return g.Level == pressure.Critical
	}
	return g.reaches(g.wall(), parkTime+in) && g.reaches(g.brakeLine(), in)
}

// near reports whether the worst rate would leave no time to get ready.
func (g *gauge) near() bool { return g.Sized && g.Free()-g.brakeLine() < worstRate/4 }

func (g *gauge) exhausted(in time.Duration) bool {
	return g.Sized && g.Level == pressure.Critical && g.reaches(g.lastLine(), in)
}

// orders are what one reading calls for.
type orders struct {
	// release, unless it is empty, ends the pause.
	release Reason
	// unmark is set while nothing is short.
	unmark bool
	// calm is set once, when a shortage is long over.
	calm bool
	// look is set when the growers are to be found. Those in the scopes below are then
	// paused, marked for the kernel to kill first, or ended.
	look             bool
	pause, mark, end []pressure.Scope
}

func (o orders) any() bool { return len(o.pause)+len(o.mark)+len(o.end) > 0 }

// controller decides when to brake. It reads no clock, and touches nothing.
type controller struct {
	gauges map[string]*gauge
	// since is when the present pause began, or zero.
	since     time.Time
	restUntil time.Time
	lookedAt  time.Time
	lookTook  time.Duration
	// alert is when there was last cause for it, or zero after the calm.
	alert time.Time
}

func (c *controller) on() bool { return !c.since.IsZero() }

// reaction goes by the last look at the processes, which tells how slow the machine is just now.
func (c *controller) reaction() time.Duration {
	return min(max(4*c.lookTook, quickestReaction), slowestReaction)
}

// step takes a reading. The caller reports back what it did, by looked, engage and disengage.
func (c *controller) step(now time.Time, scopes []pressure.Scope, settings Settings, helps func(pressure.Scope) bool) (o orders) {
	gauges := c.observe(now, scopes)
	if o.release = c.whyRelease(now, settings, helps); o.release == LimitReached {
		c.rest(now, settings.Limit)
	}
	if o.release != "" {
		return o
	}
	o.unmark = !slices.ContainsFunc(gauges, func(g *gauge) bool { return g.Level > pressure.OK || g.Shortfall() > 0 })
	near := slices.ContainsFunc(gauges, (*gauge).near)
	for _, g := range gauges {
		c.answer(&o, now, g, settings, helps)
	}
	// The first look is the costly one, so it is taken on coming near a line.
	o.look = o.look || len(o.pause) > 0 || len(o.end) > 0 || near && c.alert.IsZero()
	if o.look || near || c.on() {
		c.alert = now
	} else if o.calm = !c.alert.IsZero() && now.Sub(c.alert) >= calmAfter; o.calm {
		c.alert = time.Time{}
	}
	return o
}

// answer adds to the orders what one scope calls for.
func (c *controller) answer(o *orders, now time.Time, g *gauge, settings Settings, helps func(pressure.Scope) bool) {
	lookDue := now.Sub(c.lookedAt) >= idleLook
	if g.Sized && g.crest-g.Free() < noise || !g.Sized && !lookDue {
		return
	}
	if settings.Limit > 0 && g.Level > pressure.OK && (g.braked || g.threatened(c.reaction())) {
		if !now.Before(c.restUntil) && helps(g.Scope) {
			o.pause = append(o.pause, g.Scope)
		} else {
			o.mark = append(o.mark, g.Scope)
		}
	}
	if settings.LastResort && g.exhausted(c.reaction()) {
		o.end = append(o.end, g.Scope)
	}
	closing := g.threatened(lead) || settings.LastResort && g.Level == pressure.Critical
	o.look = o.look || closing && lookDue || g.near() && g.rate >= brisk && now.Sub(c.lookedAt) >= lead
}

// observe returns the gauges of the scopes that can really run out, which a budget cannot.
func (c *controller) observe(now time.Time, scopes []pressure.Scope) (gauges []*gauge) {
	if c.gauges == nil {
		c.gauges = map[string]*gauge{}
	}
	for _, scope := range scopes {
		if scope.Kind == pressure.Budget {
			continue
		}
		if c.gauges[scope.Name] == nil {
			c.gauges[scope.Name] = &gauge{crest: scope.Free()}
		}
		c.gauges[scope.Name].observe(now, scope)
		gauges = append(gauges, c.gauges[scope.Name])
	}
	maps.DeleteFunc(c.gauges, func(_ string, g *gauge) bool { return !g.at.Equal(now) })
	return gauges
}

func (c *controller) whyRelease(now time.Time, settings Settings, helps func(pressure.Scope) bool) Reason {
	switch {
	case !c.on():
		return ""
	case settings.Limit == 0:
		return TurnedOff
	case now.Sub(c.since) >= settings.Limit:
		return LimitReached
	}
	why := RoomMade
	for _, g := range c.gauges {
		if short := g.Level == pressure.Critical || g.Sized && g.Level == pressure.Low; g.braked && short {
			if helps(g.Scope) {
				return ""
			}
			why = NothingToPark
		}
	}
	return why
}

// wait is how long until the next reading.
func (c *controller) wait() time.Duration {
	if c.on() {
		return heldPoll
	}
	wait := farPoll
	for _, g := range c.gauges {
		switch {
		case !g.Sized:
			wait = min(wait, pressure.NextPoll([]pressure.Scope{g.Scope}))
		case g.threatened(lead) && g.rate*lead.Seconds() >= noise:
			return alertPoll
		default:
			seconds := float64(g.Free()-g.brakeLine()) / worstRate
			wait = min(wait, max(time.Duration(min(seconds, farPoll.Seconds())*float64(time.Second)), nearPoll))
		}
	}
	return wait
}

func (c *controller) looked(began, now time.Time) {
	if c.lookedAt = now; !c.on() { // a pause makes the machine seem quick
		c.lookTook = now.Sub(began)
	}
	for _, g := range c.gauges {
		g.crest = g.Free()
	}
}

func (c *controller) engage(now time.Time, scope pressure.Scope) {
	if c.gauges[scope.Name].braked = true; !c.on() {
		c.since = now
	}
}

// disengage returns how long the pause lasted.
func (c *controller) disengage(now time.Time) (lasted time.Duration) {
	if c.on() {
		// What was paused is known, and a look just now would hold up the next reading.
		lasted, c.lookedAt = now.Sub(c.since), now.Add(lead/2)
	}
	c.since = time.Time{}
	for _, g := range c.gauges {
		g.braked = false
	}
	return lasted
}

func (c *controller) rest(now time.Time, length time.Duration) { c.restUntil = now.Add(length) }

func (c *controller) rate(scope pressure.Scope) int64 { return int64(c.gauges[scope.Name].rate) }
