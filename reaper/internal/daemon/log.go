package daemon

import (
	"cmp"
	"errors"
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
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/policy"
)

// onceLog is the daemon's log. It says each thing once, and is silent while nothing changes.
type onceLog struct {
	log      *zap.SugaredLogger
	problems map[string]string
	paused   bool
	// unwritable is set from a write that failed until one like it has worked.
	unwritable bool
	// shortages is by scope, for those that have not recovered.
	shortages map[string]shortage
	// passedOver is the last line on a session that was chosen and then left, by pid.
	passedOver map[int]string
	proposed   map[proctree.ID]bool
}

// shortage holds the worst level that was reported, and the worst at which it
// was explained why nothing is parked.
type shortage struct{ told, explained pressure.Level }

func newOnceLog(log *zap.SugaredLogger) *onceLog {
	return &onceLog{log: log, problems: map[string]string{}, shortages: map[string]shortage{}, passedOver: map[int]string{}}
}

func (l *onceLog) settings(s model.Settings, dryRun bool) {
	line := fmt.Sprintf("watching: when memory is low, parking sessions idle for %s", units.Age(s.Pressure.Idle))
	if s.Pressure.Source == pressure.SourceOff && s.Pressure.Budget == 0 {
		line = "watching: memory is not measured"
	}
	if s.Schedule.Idle != model.Never {
		line += fmt.Sprintf("; every %s, parking those idle for %s", units.Age(s.Schedule.Every), units.Age(s.Schedule.Idle))
	}
	if dryRun {
		line += " (a dry run: nothing is touched)"
	}
	l.log.Info(line)
}

// snapshotSubject fails at every survey for as long as the state folder cannot be written.
const snapshotSubject = "snapshot"

// problem logs err, unless it is the same as the last on this subject.
func (l *onceLog) problem(subject string, err error) {
	if err == nil {
		if subject == snapshotSubject && l.problems[subject] != "" {
			l.log.Info("the state folder can be written again")
			l.unwritable = false
		}
		delete(l.problems, subject)
		return
	}
	if l.problems[subject] != err.Error() && !l.toldUnwritable(err) {
		l.log.Warnf("%s: %v", subject, err)
	}
	l.problems[subject] = err.Error()
}

// toldUnwritable reports whether err comes of a full or read-only state folder. That
// fails everything at once, and gets one line.
func (l *onceLog) toldUnwritable(err error) bool {
	if !errors.Is(err, shelf.ErrUnwritable) {
		return false
	}
	if !l.unwritable {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		l.log.Warnf("nothing is parked while the state folder cannot be written: %s", cause)
	}
	l.unwritable = true
	return true
}

func (l *onceLog) pause(paused bool) {
	switch {
	case paused && !l.paused:
		l.log.Info(`paused: nothing is parked until "reaper auto on"`)
	case !paused && l.paused:
		l.log.Info("no longer paused")
	}
	l.paused = paused
}

// levels logs each scope that has got worse, and each that has recovered. While
// parks are under way a recovery waits, so that it is told after its cause.
func (l *onceLog) levels(scopes []pressure.Scope, parking bool) {
	maps.DeleteFunc(l.shortages, func(name string, _ shortage) bool {
		return !slices.ContainsFunc(scopes, func(s pressure.Scope) bool { return s.Name == name })
	})
	for _, scope := range scopes {
		switch known := l.shortages[scope.Name]; {
		case scope.Level > known.told:
			l.log.Warnf("memory is %s (%s): %s", scope.Level, scope.Name, model.Headroom(scope))
			l.shortages[scope.Name] = shortage{scope.Level, known.explained}
		case known.told > pressure.OK && policy.Recovered(scope) && !parking:
			l.log.Infof("memory is ok again (%s): %s", scope.Name, model.Headroom(scope))
			delete(l.shortages, scope.Name)
		}
	}
}

// nothingToPark says, once in each shortage, what holds the memory and why. It
// waits for a session that lacks only a baseline, which the next pass may park.
func (l *onceLog) nothingToPark(short []pressure.Scope, verdicts []*model.Verdict) {
	for _, scope := range short {
		known := l.shortages[scope.Name]
		inside := slices.DeleteFunc(slices.Clone(verdicts), func(v *model.Verdict) bool { return !scope.Holds(v.Group()) })
		if scope.Level <= known.explained || slices.ContainsFunc(inside, awaitsBaseline) {
			continue
		}
		var reasons []string
		for _, h := range model.Holdings(inside) {
			reasons = append(reasons, fmt.Sprintf("%s in %s (%s)", units.Size(h.Memory), units.Count(h.Sessions, "session"), h.Verdict))
		}
		l.log.Warnf("nothing can be parked, with %s: %s", model.Headroom(scope), cmp.Or(strings.Join(reasons, ", "), "no agent holds any"))
		l.shortages[scope.Name] = shortage{known.told, scope.Level}
	}
}

func awaitsBaseline(v *model.Verdict) bool {
	return len(v.Reasons) == 1 && v.Reasons.Has(agent.FirstSight)
}

// outcome logs an attempt. One that was called off can come again at every pass.
func (l *onceLog) outcome(s model.Session, err error) {
	switch line := s.String(); {
	case s.Freed():
		l.log.Info(line)
		clear(l.passedOver)
		l.unwritable = false
		for name, known := range l.shortages {
			l.shortages[name] = shortage{told: known.told}
		}
	case l.toldUnwritable(err), l.passedOver[s.PID] == line:
	case s.Result == shelf.ResultFailed:
		l.log.Warn(line)
		l.passedOver[s.PID] = line
	default:
		l.log.Info(line)
		l.passedOver[s.PID] = line
	}
}

// wouldPark logs each session of a dry run once, for as long as it lives.
func (l *onceLog) wouldPark(verdicts []*model.Verdict, now time.Time) {
	proposed := map[proctree.ID]bool{}
	for _, v := range verdicts {
		if v.Chosen && !l.proposed[v.Process] {
			l.log.Info(v.Describe(now).String())
		}
		proposed[v.Process] = v.Chosen || l.proposed[v.Process]
	}
	l.proposed = proposed
}
