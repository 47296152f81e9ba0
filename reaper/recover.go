package reaper

import (
	"context"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
)

// takeUp returns the pipeline for a session that is already on the shelf.
func (r *Reaper) takeUp(record shelf.Record) (*parking, error) {
	kind, err := r.agentNamed(record.Agent)
	return &parking{Reaper: r, kind: kind, record: record}, err
}

// recover takes up a park that was interrupted. If the agent has gone it finishes
// the park, and if not it puts the pane back as it was. It never presses Enter.
func (r *Reaper) recover(ctx context.Context, record shelf.Record) error {
	ctx = context.WithoutCancel(ctx)
	p, err := r.takeUp(record)
	if err != nil {
		return err
	}
	p.late, p.touched = true, record.Pane != nil && !record.Attempt.BySignal && !record.Attempt.TakenBack

	if record.Attempt.Sent && !record.Attempt.TakenBack {
		_ = p.awaitExit(ctx, p.exitTimeLeft(ctx)) // if it has not gone, undo sees why
	}
	if record.Process.Alive() && !p.undo(ctx) {
		return p.rememberQuestion()
	}
	if err := p.finish(ctx); err != nil {
		return err
	}
	r.note(shelf.Event{
		Kind: shelf.EventPark, ID: record.ID, Agent: record.Agent, Trigger: record.Trigger,
		Result: shelf.ResultParked, Freed: record.Freed, Detail: "finished after an interruption",
	})
	r.log.Infof("finished parking %s after an interruption", p.name())
	return nil
}

// rememberQuestion keeps an agent from being asked again what undo has just
// cancelled. An interruption is no failure, so it sets no backoff.
func (p *parking) rememberQuestion() error {
	if p.asked == nil {
		return nil
	}
	setback := p.shelf.Setback(p.record.Process)
	setback.Process, setback.Question = p.record.Process, p.asked
	setback.At, setback.LastActive = time.Now(), p.record.LastActive
	return p.shelf.SaveSetback(setback)
}

// exitTimeLeft is how long an agent that may have been told to exit still has.
func (p *parking) exitTimeLeft(ctx context.Context) time.Duration {
	left := min(time.Until(p.record.ParkedAt.Add(exitPatience)), exitPatience)
	if !p.touched {
		return left
	}
	// With the command still in the box, Enter was most likely never pressed.
	look, err := lookAt(ctx, p.record.Pane.Ref)
	if err == nil && p.holdsOurs(readScreen(p.kind, look)) {
		return min(left, time.Second)
	}
	return left
}

// typeOwed types the command into a pane whose shell was not back in time.
func (r *Reaper) typeOwed(ctx context.Context, record shelf.Record) error {
	p, err := r.takeUp(record)
	if err != nil {
		return err
	}
	p.late = true
	return p.moveIn(ctx)
}
