package reaper

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/tmuxctl"
)

var errKilled = errors.New("something killed it before it could exit; its conversation is kept")

// finish is the pipeline from the agent's exit on. It can be run again from the
// record after any interruption.
func (p *parking) finish(ctx context.Context) error {
	reached("exited", p.record)
	holder, err := otherHolder(p.kind, p.record.Conversation, nil)
	if err != nil {
		return err
	}
	if holder.PID == 0 {
		p.endHelpers(ctx)
		reached("helpers-ended", p.record)
	} else if !p.late {
		return p.giveUp(ctx, fmt.Errorf("its conversation lives on in process %d, so nothing was parked", holder.PID))
	}
	if err := p.shelf.CheckExit(p.record.Conversation, p.record.TranscriptSize); err != nil {
		p.warn(err)
	}
	if witness, tells := p.kind.(agent.Witness); tells && witness.Ending(p.record.Conversation, p.record.Process, p.record.ParkedAt) == agent.EndedAbruptly {
		p.warn(errKilled)
	}

	if reviser, revises := p.kind.(agent.Reviser); revises {
		p.record.Launch = reviser.Revise(p.record.Launch, p.record.Conversation, p.record.End)
	}
	p.record.State = shelf.Parked
	doubt := p.checkHint(ctx)
	certain := holder.PID == 0 && doubt == nil
	if p.record.Shelving != nil && certain {
		p.putAway(ctx, p.record.Attempt.Clean, p.record.Attempt.Root)
	}

	if p.record.Pane == nil {
		p.leaveTerminal(ctx)
	} else {
		err := p.leavePane(ctx, certain)
		if errors.Is(err, tmuxctl.ErrPaneGone) {
			p.record.State = shelf.PaneGone
		} else if err != nil {
			// The record on the shelf still says Parking, so a later survey tries again.
			return fmt.Errorf("it has exited, but its pane cannot be reached: %w", err)
		}
	}
	p.record.Attempt = nil
	if err := p.shelf.Save(p.record); err != nil {
		return err
	}
	reached("done", p.record)
	return doubt
}

// warn tells the user of something that went wrong in a park that goes on.
func (p *parking) warn(err error) {
	p.log.Errorf("%s: %v", p.name(), err)
	p.record.Warning = strings.TrimPrefix(p.record.Warning+"; "+err.Error(), "; ")
}

// endHelpers ends those of the recorded helpers that outlived the agent.
func (p *parking) endHelpers(ctx context.Context) {
	var wg sync.WaitGroup
	for _, helper := range p.record.Attempt.Helpers {
		// After a restart of the machine, even pid and start time can come round again.
		if process, err := proctree.Lookup(helper.PID); err != nil || process.Started.After(p.record.ParkedAt) {
			continue
		}
		wg.Go(func() {
			for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
				waiting, cancel := context.WithTimeout(ctx, helperPatience)
				gone := helper.Signal(signal) != nil || helper.Wait(waiting) == nil
				if cancel(); gone {
					return
				}
			}
		})
	}
	wg.Wait()
}

// checkHint objects if the agent, as it left, named another conversation than the
// one on record. A hint that was in the pane beforehand is an earlier exit's.
func (p *parking) checkHint(ctx context.Context) error {
	if p.record.Pane == nil {
		return nil
	}
	look, err := lookAt(ctx, p.record.Pane.Ref)
	if err != nil {
		return nil // no pane, no hint: leavePane reports it
	}
	after, _ := look.Text(ctx, 0)
	before, _ := p.shelf.Read(p.record.ID, shelf.Screen)
	hint := p.kind.ExitHint(after)
	if hint == "" || hint == p.record.ID || hint == p.kind.ExitHint(string(before)) {
		return nil
	}
	err = fmt.Errorf("as it left it named the conversation %s, not %s, so no command was typed", hint, p.record.ID)
	p.warn(err)
	return err
}

// leavePane closes the pane, or leaves it with a shell and, if asked, the way back.
func (p *parking) leavePane(ctx context.Context, withCommand bool) error {
	if withCommand && p.record.Attempt.Close && !p.late {
		whyNot := closePane(ctx, p.record)
		if whyNot == "" {
			p.record.State = shelf.Closed
			return nil
		}
		p.log.Infof("the pane of %s stays open: %s", p.name(), whyNot)
	}
	if err := p.getShell(ctx); err != nil {
		return err
	}
	reached("shell", p.record)
	if !withCommand {
		return nil
	}
	return p.handBack(ctx)
}

// giveUp ends an attempt whose agent has left the pane but not the conversation.
func (p *parking) giveUp(ctx context.Context, why error) error {
	if p.record.Pane != nil {
		why = errors.Join(why, p.getShell(ctx))
	}
	return errors.Join(why, p.forget())
}
