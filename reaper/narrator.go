package reaper

import (
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
)

// narrator is the daemon's log. It says each thing once, and is silent while nothing changes.
type narrator struct {
	log      *zap.SugaredLogger
	problems map[string]string
	// told is the worst level reported for each scope that has not recovered.
	told map[string]pressure.Level
	// explained is the level at which it last said why nothing is parked.
	explained pressure.Level
	proposed  map[proctree.ID]bool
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
		n.log.Warnf("%s: %s", subject, strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	if n.problems == nil {
		n.problems = map[string]string{}
	}
	n.problems[subject] = err.Error()
}

// levels logs each scope that has got worse, and each that is well clear of its line again.
func (n *narrator) levels(scopes []pressure.Scope) {
	var told map[string]pressure.Level
	for _, scope := range scopes {
		level := max(n.told[scope.Name], scope.Level)
		switch {
		case level == pressure.OK:
			continue
		case level > n.told[scope.Name]:
			n.log.Warnf("memory is %s (%s): %s", level, scope.Name, headroom(scope))
		case scope.Level == pressure.OK && scope.Shortfall() <= 0:
			n.log.Infof("memory is ok again (%s): %s", scope.Name, headroom(scope))
			continue
		}
		if told == nil {
			told = map[string]pressure.Level{}
		}
		told[scope.Name] = level
	}
	if n.told = told; told == nil {
		n.explained = pressure.OK
	}
}

// nothingToPark says, once in a shortage, what holds the memory and why.
func (n *narrator) nothingToPark(short []pressure.Scope, verdicts []*verdict) {
	if worst(short) <= n.explained {
		return
	}
	n.explained = worst(short)
	var inside []*verdict
	for _, v := range verdicts {
		if short[0].Holds(v.group()) {
			inside = append(inside, v)
		}
	}
	reasons := []string{"no agent holds any"}
	for i, h := range holdings(inside) {
		reasons = append(reasons[:i], fmt.Sprintf("%s in %s (%s)", units.Size(h.Memory), units.Count(h.Sessions, "session"), h.Verdict))
	}
	n.log.Warnf("nothing can be parked, with %s: %s", headroom(short[0]), strings.Join(reasons, ", "))
}

func (n *narrator) outcome(s Session) {
	if s.Result == shelf.ResultFailed {
		n.log.Warn(s.String())
		return
	}
	n.log.Info(s.String())
	if s.Freed() {
		n.explained = pressure.OK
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
