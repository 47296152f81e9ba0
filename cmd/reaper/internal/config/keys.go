package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper"
)

const defaultCPUQuiet = 2 * time.Second

// key is one setting, bound to the field that holds it.
type key struct {
	section, name string
	value
	// line is where the file sets it, or 0.
	line int
	// source is what else, if anything, had a say in the value.
	source string
}

func (k *key) fullName() string { return k.section + "." + k.name }

func (k *key) isDuration() bool {
	_, is := k.value.(scalar[time.Duration])
	return is
}

// keys are all the settings, in the order in which they are shown.
type keys []*key

// generalKeys sets c's defaults, and returns the keys that change them.
func (c *Config) generalKeys(cpuQuiet *time.Duration) keys {
	s, p := &c.Schedule, &c.Pressure
	rebuildable := []string{"node_modules", "target", ".venv", ".next", ".nuxt", ".svelte-kit", ".turbo"}
	return slices.Concat(
		section("schedule", keys{
			{name: "idle", value: bind(&s.Idle, 6*time.Hour, orOff(reaper.Never, units.ParseDuration, units.ExactDuration))},
			{name: "every", value: bind(&s.Every, 30*time.Minute, interval)},
			{name: "close_finished", value: bind(&s.CloseFinished, reaper.CloseAuto,
				oneOf(reaper.CloseAuto, reaper.CloseAlways, reaper.CloseNever))},
			{name: "owners", value: bindList(&s.Owners, nil, trimmed)},
		}),
		section("pressure", keys{
			{name: "source", value: bind(&p.Source, pressure.SourceAuto,
				oneOf(pressure.SourceAuto, pressure.SourceCgroup, pressure.SourceHost, pressure.SourceOff))},
			{name: "idle", value: bind(&p.Idle, 2*time.Minute, duration)},
			{name: "host_idle", value: bind(&p.HostIdle, 30*time.Minute, duration)},
			{name: "cache_guard", value: bind(&p.CacheGuard, true, boolean)},
			{name: "park_below", value: bind(&p.ParkBelow, pressure.Line{}, headroom)},
			{name: "refuse_below", value: bind(&p.RefuseBelow, pressure.Line{}, headroom)},
			{name: "session_limit", value: bind(&p.SessionLimit, pressure.Line{}, orOff(pressure.Line{}, parseLimit, formatLine))},
			{name: "budget", value: bind(&p.Budget, 0, orOff(0, parseBudget, units.ExactSize))},
			{name: "brake", value: bind(&p.Brake, 30*time.Second, orOff(0, parseInterval, units.ExactDuration))},
			{name: "last_resort", value: bind(&p.LastResort, reaper.LastResortOff, oneOf(reaper.LastResortOff, reaper.LastResortEnd))},
		}),
		section("survey", keys{
			{name: "every", value: bind(&c.Survey.Every, time.Minute, interval)},
			{name: "cpu_quiet", value: bind(cpuQuiet, defaultCPUQuiet, duration)},
			{name: "tmux_sockets", value: bindList(&c.Survey.TmuxSockets, nil, socketPath)},
			{name: "helpers", value: bindList(&c.Survey.Helpers, nil, verbatim)},
		}),
		section("orphans", keys{
			{name: "grace", value: bind(&c.Orphans.Grace, 2*time.Minute, orOff(0, parseInterval, units.ExactDuration))},
		}),
		section("shelf", keys{
			{name: "clean", value: bindList(&c.Shelf.Clean, rebuildable, directoryName)},
			{name: "summary_model", value: bind(&c.Shelf.SummaryModel, "haiku", model)},
			{name: "archive", value: bind(&c.Shelf.Archive, 30*24*time.Hour, interval)},
		}),
		section("metrics", keys{
			{name: "listen", value: bind(&c.MetricsListen, "127.0.0.1:17327", orOff("", parseAddress, plain))},
		}),
	)
}

// agentKeys sets a's defaults, and returns the keys that change them.
func agentKeys(traits agent.Traits, a *reaper.AgentSettings) keys {
	return section(agentSection(traits), keys{
		{name: "park", value: bind(&a.Park, !traits.OptIn, boolean)},
		{name: "idle", value: bind(&a.Idle, reaper.Never, orOff(reaper.Never, parseWithUnit, units.ExactDuration))},
		{name: "cpu_quiet", value: bind(&a.CPUQuiet, cmp.Or(traits.CPUQuiet, defaultCPUQuiet), duration)},
		{name: "launcher", value: bind(&a.Launcher, "", orOff("", trimmed, plain))},
	})
}

func agentSection(traits agent.Traits) string { return "agents." + traits.Name }

func section(name string, members keys) keys {
	for _, k := range members {
		k.section = name
	}
	return members
}

func (ks keys) find(fullName string) *key {
	for _, k := range ks {
		if k.fullName() == fullName {
			return k
		}
	}
	return nil
}

func (ks keys) apply(e entry) error {
	if k := ks.find(e.name); k != nil {
		if err := k.set(e.literal); err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		k.line = e.line
		return nil
	}
	isSection := slices.ContainsFunc(ks, func(k *key) bool { return strings.HasPrefix(k.fullName(), e.name+".") })
	switch {
	case isSection && e.kind == unstable.Table:
		return nil
	case isSection:
		return fmt.Errorf("%s is a section; write [%[1]s] on a line of its own, with its keys below", e.name)
	case e.kind == unstable.Table || e.kind == unstable.ArrayTable:
		return fmt.Errorf("unknown section %q; did you mean [%s]?", e.name, ks.nearestSection(e.name))
	}
	k := ks.nearest(e.name)
	return fmt.Errorf("unknown key %q; did you mean %s under [%s]?", e.name, k.name, k.section)
}

// follow reports whether the file sets leader and not follower, and if so notes
// leader as the source of follower's value.
func (ks keys) follow(follower, leader string) bool {
	f, l := ks.find(follower), ks.find(leader)
	if f.line != 0 || l.line == 0 {
		return false
	}
	f.source = fmt.Sprintf("follows %s, file line %d", l.name, l.line)
	return true
}

// nearest weighs a key's own name above its section, since a right name under
// the wrong heading is a common slip.
func (ks keys) nearest(fullName string) *key {
	dot := strings.LastIndex(fullName, ".")
	section, name := fullName[:max(dot, 0)], fullName[dot+1:]
	cost := func(k *key) int { return 4*distance(name, k.name) + min(3, distance(section, k.section)) }
	return slices.MinFunc(ks, func(a, b *key) int { return cost(a) - cost(b) })
}

func (ks keys) nearestSection(name string) string {
	cost := func(k *key) int {
		return min(distance(name, k.section), distance(agentSection(agent.Traits{Name: name}), k.section))
	}
	return slices.MinFunc(ks, func(a, b *key) int { return cost(a) - cost(b) }).section
}

func distance(typed, known string) int {
	return levenshtein.ComputeDistance(strings.ToLower(typed), known)
}
