package reaper

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
)

// narrator is the daemon's log. It says each thing once, and is silent while nothing changes.
type narrator struct {
	log      *zap.SugaredLogger
	problems map[string]string
	paused   bool
	parking  bool
	// shortages is by scope, for those that have not recovered.
	shortages map[string]shortage
	// passedOver is the last line on a session that was chosen and then left, by pid.
	passedOver map[int]string
	proposed   map[proctree.ID]bool
}

// shortage holds the worst level that was reported, and the worst at which it
// was explained why nothing is parked.
type shortage struct{ told, explained pressure.Level }

func newNarrator(log *zap.SugaredLogger) *narrator {
	return &narrator{log: log, problems: map[string]string{}, shortages: map[string]shortage{}, passedOver: map[int]string{}}
}

func (n *narrator) settings(s Settings, dryRun bool) {
	line := fmt.Sprintf("watching: when memory is low, parking sessions idle for %s", units.Age(s.Pressure.Idle))
	if s.Pressure.Source == pressure.SourceOff && s.Pressure.Budget == 0 {
		line = "watching: memory is not measured"
	}
	if s.Schedule.Idle != Never {
		line += fmt.Sprintf("; every %s, parking those idle for %s", units.Age(s.Schedule.Every), units.Age(s.Schedule.Idle))
	}
	if dryRun {
		line += " (a dry run: nothing is touched)"
	}
	n.log.Info(line)
}

// problem logs err, unless it is the same as the last on this subject.
func (n *narrator) problem(subject string, err error) {
	if err == nil {
		delete(n.problems, subject)
		return
	}
	if n.problems[subject] != err.Error() {
		n.log.Warnf("%s: %v", subject, err)
	}
	n.problems[subject] = err.Error()
}

func (n *narrator) pause(paused bool) {
	switch {
	case paused && !n.paused:
		n.log.Info(`paused: nothing is parked until "reaper auto on"`)
	case !paused && n.paused:
		n.log.Info("no longer paused")
	}
	n.paused = paused
}

// levels logs each scope that has got worse, and each that has recovered. While
// parks are under way a recovery waits, so that it is told after its cause.
func (n *narrator) levels(scopes []pressure.Scope) {
	maps.DeleteFunc(n.shortages, func(name string, _ shortage) bool {
		return !slices.ContainsFunc(scopes, func(s pressure.Scope) bool { return s.Name == name })
	})
	for _, scope := range scopes {
		switch known := n.shortages[scope.Name]; {
		case scope.Level > known.told:
			n.log.Warnf("memory is %s (%s): %s", scope.Level, scope.Name, headroom(scope))
			n.shortages[scope.Name] = shortage{scope.Level, known.explained}
		case known.told > pressure.OK && recovered(scope) && !n.parking:
			n.log.Infof("memory is ok again (%s): %s", scope.Name, headroom(scope))
			delete(n.shortages, scope.Name)
		}
	}
}

// nothingToPark says, once in each shortage, what holds the memory and why. It
// waits for a session that lacks only a baseline, which the next pass may park.
func (n *narrator) nothingToPark(short []pressure.Scope, verdicts []*verdict) {
	for _, scope := range short {
		known := n.shortages[scope.Name]
		inside := slices.DeleteFunc(slices.Clone(verdicts), func(v *verdict) bool { return !scope.Holds(v.group()) })
		if scope.Level <= known.explained || slices.ContainsFunc(inside, awaitsBaseline) {
			continue
		}
		var reasons []string
		for _, h := range holdings(inside) {
			reasons = append(reasons, fmt.Sprintf("%s in %s (%s)", units.Size(h.Memory), units.Count(h.Sessions, "session"), h.Verdict))
		}
		n.log.Warnf("nothing can be parked, with %s: %s", headroom(scope), cmp.Or(strings.Join(reasons, ", "), "no agent holds any"))
		n.shortages[scope.Name] = shortage{known.told, scope.Level}
	}
}

func awaitsBaseline(v *verdict) bool { return len(v.skips) == 1 && v.skips.Has(agent.FirstSight) }

// outcome logs an attempt. One that was called off sets no backoff, and so can
// come again at every pass.
func (n *narrator) outcome(s Session) {
	switch line := s.String(); {
	case s.Result == shelf.ResultFailed:
		n.log.Warn(line)
	case s.Freed():
		n.log.Info(line)
		clear(n.passedOver)
		for name, known := range n.shortages {
			n.shortages[name] = shortage{told: known.told}
		}
	case n.passedOver[s.PID] != line:
		n.log.Info(line)
		n.passedOver[s.PID] = line
	}
}

// wouldPark logs each session of a dry run once, for as long as it lives.
func (n *narrator) wouldPark(verdicts []*verdict, now time.Time) {
	proposed := map[proctree.ID]bool{}
	for _, v := range verdicts {
		if v.chosen && !n.proposed[v.Process] {
			n.log.Info(v.describe(now).String())
		}
		proposed[v.Process] = v.chosen || n.proposed[v.Process]
	}
	n.proposed = proposed
}
