// Package pressure reads how close memory is to running out: in each capped
// cgroup that holds an agent, on the host, and against the agents' own budget.
package pressure

// Kind is a sort of thing that can run out.
type Kind string

// The kinds of scope.
const (
	Cgroup Kind = "cgroup"
	Host   Kind = "host"
	Budget Kind = "budget"
)

// Level is how short a scope is. Its value is the one that the metrics give.
type Level int

// The levels.
const (
	OK       Level = iota
	Low            // below the parking line
	Critical       // below the refusal line
)

func (l Level) String() string {
	return [...]string{"ok", "low", "critical"}[l]
}

// Scope is one reading of one thing that can run out. Sizes are bytes.
type Scope struct {
	Kind Kind
	// Name is the cgroup's path, "host" or "budget".
	Name  string
	Level Level
	// Sized is false where the kernel gives a level and no figures, as macOS
	// does for the host. Every size below is then zero.
	Sized bool
	Used  int64
	Limit int64
	// ParkBelow and RefuseBelow are the headrooms at which Low and Critical begin.
	ParkBelow   int64
	RefuseBelow int64
	// Refuses is false for a scope that has no refusal line.
	Refuses bool
	// Cache is the part of Used that the kernel can drop, and that the cache
	// guard therefore counts as free when it sets Level, unless Stall is 10 or
	// more. It is 0 when the guard is off.
	Cache int64
	// Stall is the percentage of the last 10 s in which some task waited for
	// memory. Only cgroup v2 gives it.
	Stall float64
}

// Headroom is what is left. It is negative past a soft limit.
func (s Scope) Headroom() int64 { return s.Limit - s.Used }

// Source says which of the kernel's scopes are watched. The budget is apart from it.
type Source string

// The sources.
const (
	SourceAuto   Source = "auto"
	SourceCgroup Source = "cgroup"
	SourceHost   Source = "host"
	SourceOff    Source = "off"
)

// Line is a headroom, as a size or as a share of the limit.
type Line struct {
	// Set is false for "auto", which takes the scope's default.
	Set   bool
	Bytes int64
	Share float64 // from 0 to 1
}

// Settings say what is watched and where the lines are.
type Settings struct {
	Source      Source
	CacheGuard  bool
	ParkBelow   Line
	RefuseBelow Line
	// Budget is a soft cap on all agents' memory together, or 0 for none.
	Budget int64
}
