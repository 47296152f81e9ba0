package pressure

import "time"

const (
	// maxParkBelow bounds the default parking line: a large machine needs no
	// more room for a build than a middling one.
	maxParkBelow = 6 << 30
	// heavyStall is the Stall from which cache is no longer taken for free:
	// the kernel is dropping pages that are still wanted.
	heavyStall = 10
)

// withLines completes a reading of Used and Limit with its lines and level.
func (s Scope) withLines(settings Settings) Scope {
	s.Sized = true
	s.Refuses = s.Kind != Budget || settings.RefuseBelow.Set
	switch s.Kind {
	case Cgroup:
		s.ParkBelow = settings.ParkBelow.bytes(s.Limit, min(maxParkBelow, s.Limit/8*3))
	case Host:
		s.ParkBelow = settings.ParkBelow.bytes(s.Limit, min(maxParkBelow, s.Limit/5))
	}
	s.RefuseBelow = settings.RefuseBelow.bytes(s.Limit, s.ParkBelow/3)
	if s.Kind != Budget {
		s.ParkBelow = max(s.ParkBelow, s.RefuseBelow) // park before refusing
	}
	if !settings.CacheGuard {
		s.Cache = 0
	}
	switch {
	case s.Refuses && s.Free() < s.RefuseBelow:
		s.Level = Critical
	case s.Free() < s.ParkBelow:
		s.Level = Low
	}
	return s
}

// bytes places the line in a scope. One setting serves scopes of every size, so
// a size that even an empty scope could not clear gives way to the default.
func (l Line) bytes(limit, auto int64) int64 {
	switch {
	case !l.Set, l.Bytes >= limit:
		return auto
	case l.Share > 0:
		return int64(l.Share * float64(limit))
	}
	return l.Bytes
}

// Free is the headroom as the cache guard sees it.
func (s Scope) Free() int64 {
	if s.Stall >= heavyStall {
		return s.Headroom()
	}
	return s.Headroom() + s.Cache
}

// Shortfall is the bytes to free to be above both lines by 2 % of the limit, a
// margin that keeps the level from flapping. It is 0 or less once there, and
// always 0 for a scope that is not Sized. Only a budget's refusal line can be
// the higher of the two.
func (s Scope) Shortfall() int64 {
	return max(s.ParkBelow, s.RefuseBelow) + s.Limit/50 - s.Free()
}

// Refusing reports whether the scope is too short to take a new agent.
func (s Scope) Refusing() bool { return s.Refuses && s.Level == Critical }

const (
	// fillRate is the bytes a second that polling keeps up with. Even at the
	// 6,000 MiB/s that earlyoom plans for, a crossing is seen within 0.7 s.
	fillRate    = 4 << 30
	fastestPoll = 100 * time.Millisecond
	slowestPoll = 4 * time.Second
	// unsizedPoll is for a scope that does not say how near its lines are.
	unsizedPoll = 750 * time.Millisecond
)

// NextPoll is how long to wait before reading again: the time in which the
// first of the scopes could fill to a line that it has not yet crossed.
func NextPoll(scopes []Scope) time.Duration {
	wait := slowestPoll
	for _, s := range scopes {
		if !s.Sized {
			wait = min(wait, unsizedPoll)
			continue
		}
		for _, line := range []int64{s.ParkBelow, s.RefuseBelow} {
			if seconds := float64(s.Free()-line) / fillRate; 0 <= seconds && seconds < wait.Seconds() {
				wait = time.Duration(seconds * float64(time.Second))
			}
		}
	}
	return max(wait, fastestPoll)
}
