package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/metrics"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/orphans"
	"github.com/reaper/reaper/reaper/internal/policy"
	"github.com/reaper/reaper/reaper/internal/survey"
)

// sweeper is the daemon's work on what dead sessions leave.
type sweeper struct {
	// busy is set while a sweep is under way.
	busy bool
	// told are the orphans that a dry run has said it would end.
	told []model.Orphan
}

// noteExit starts the grace of a session's helpers.
func (d *daemon) noteExit(session proctree.ID) {
	d.tracker.families = orphans.Bereave(d.tracker.families, session, time.Now())
	d.surveyWhenDue()
}

// surveyWhenDue has a survey follow the end of the next grace. Nothing is ended on an older one.
func (d *daemon) surveyWhenDue() {
	if at := orphans.NextDue(d.tracker.families, d.w.Settings.Orphans.Grace, d.pass.last.At); !at.IsZero() {
		d.pace.SurveyBy(at)
	}
}

// sweep counts the last survey's orphans, and ends those that are overdue.
func (d *daemon) sweep(ctx context.Context) {
	if d.surveyWhenDue(); d.sweeper.busy {
		return
	}
	d.sweeper.busy = true
	w, v, families, mayEnd := d.w, d.pass.last, d.tracker.families, !d.DryRun && !d.paused
	d.work(func() event {
		found := orphans.Find(w, v, families, d.self)
		overdue := orphans.Overdue(found, v.At)
		var endings []orphans.Ending
		if mayEnd {
			endings = orphans.Sweep(ctx, w, overdue)
		}
		return func() {
			d.sweeper.busy = false
			d.reckon(v, found, endings)
			d.logEndings(endings)
			if d.DryRun && !d.paused {
				d.logWouldEnd(overdue)
			}
			if v != d.pass.last && ctx.Err() == nil {
				d.sweep(ctx)
			}
		}
	})
}

// reckon tells Prometheus of all that agents hold, now that a sweep is over.
func (d *daemon) reckon(v *survey.Survey, found []model.Orphan, endings []orphans.Ending) {
	ended := map[int]bool{}
	for _, e := range endings {
		ended[e.PID] = e.Err == nil
	}
	var left []metrics.Orphan
	for _, o := range found {
		if !ended[o.PID] {
			left = append(left, metrics.Orphan{Kind: string(o.Kind), Memory: o.Memory})
		}
	}
	a := model.Reckon(policy.Eligibility(v.Sessions, d.w.Settings, v.At), found)
	d.Metrics.SetAccount(metrics.Account{Parkable: a.Parkable, Held: a.Held, Background: a.Background, Orphans: left})
}

func (d *daemon) logEndings(endings []orphans.Ending) {
	var failures error
	for _, e := range endings {
		if e.Err == nil {
			d.w.Log.Infof("ended %s, and freed %s: %s", orphanName(e.Orphan), units.Size(e.Memory), e.Evidence)
		} else if !errors.Is(e.Err, context.Canceled) {
			failures = errors.Join(failures, e.Err)
		}
	}
	d.log.problem("orphans", failures)
}

func (d *daemon) logWouldEnd(overdue []model.Orphan) {
	for _, o := range overdue {
		if !slices.ContainsFunc(d.sweeper.told, func(told model.Orphan) bool { return told.Process.ID == o.Process.ID }) {
			d.w.Log.Infof("would end %s, freeing %s: %s", orphanName(o), units.Size(o.Memory), o.Evidence)
		}
	}
	d.sweeper.told = overdue
}

func orphanName(o model.Orphan) string {
	return fmt.Sprintf("the orphan %s (pid %d)", plain.Line(o.Process.Name), o.PID)
}
