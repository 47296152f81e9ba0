package reaper

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/tmuxctl"
)

// How long each wait of the pipeline may last. None is waited out in a park that
// goes well; each is set by a machine that is swapping.
const (
	echoPatience   = 5 * time.Second  // for a key to show on the screen
	rousePatience  = 20 * time.Second // for the first key to, since an idle agent is swapped out first
	exitPatience   = 20 * time.Second // for the agent to go
	helperPatience = 2 * time.Second  // for a helper to heed SIGTERM
	promptPatience = 10 * time.Second // for a shell to draw its prompt
	emptyPatience  = 5 * time.Second  // for a pane that is to be closed to empty
)

// savedHistory is how many lines of scrollback are saved with the screen.
const savedHistory = 400

// parking is one session on its way through the pipeline. From the moment its
// record is written, the record is all that it takes to finish or undo the park.
type parking struct {
	*Reaper
	kind   agent.Agent
	record shelf.Record
	// touched is set once text may have been pasted, and unseen until it has shown.
	touched, unseen bool
	// stuck is set when Enter brought neither an exit nor a question that is known.
	stuck bool
	// asked is the question that undo cancelled, if there was one.
	asked *agent.Skip
	// late is set when the park is taken up again after a break. Its pane may
	// have been used since, and nothing is waited for long.
	late bool
}

// patience shortens a wait that the next survey can as well take up again.
func (p *parking) patience(usual time.Duration) time.Duration {
	if p.late {
		return time.Second
	}
	return usual
}

func (p *parking) name() string { return nameOf(p.record.Title, p.record.Launch.Dir) }

// job is an order to park one session.
type job struct {
	*verdict
	// stillNeeded, unless nil, says whether memory is still short.
	stillNeeded func() bool
	// shelving and card are set for a session that is put away on purpose.
	shelving *shelf.Shelving
	card     *card.Card
	clean    bool
	bySignal bool
}

// objection is a reason not to go on that came up after the survey. It is no fault.
type objection struct{ skips agent.Skips }

func (o objection) Error() string { return o.skips[0].Detail }

func object(code agent.Code, detail string) error {
	return objection{agent.Skips{{Code: code, Detail: detail}}}
}

// park is the pipeline. The caller holds the lock. Once begun it is not cancelled:
// every wait in it has a limit of its own.
func (r *Reaper) park(ctx context.Context, j job) (shelf.Record, error) {
	ctx = context.WithoutCancel(ctx)
	p := &parking{Reaper: r, kind: j.kind}

	reached("chosen", j.wayBack())
	if j.stillNeeded != nil && !j.stillNeeded() {
		return p.record, object(agent.Active, "memory is no longer short")
	}
	s, look, err := p.check(ctx, j, "")
	if err != nil {
		return p.record, err
	}
	if err := p.write(ctx, j, s, look); err != nil {
		return p.record, p.setBack(ctx, s, err)
	}
	if err := p.exit(ctx, j); err != nil {
		if exited := p.undo(ctx); !exited {
			return p.record, p.setBack(ctx, s, err)
		}
	}
	err = p.finish(ctx)
	return p.record, err
}

// check looks at the session afresh, and objects unless it is as safe to park as
// when it was chosen, with exactly the text typed in its input box.
func (p *parking) check(ctx context.Context, j job, typed string) (*session, tmuxctl.Look, error) {
	s, look, err := p.reexamine(ctx, j.session)
	for looks := 1; err == nil && looks < mostLooks && s.awaitErrands(ctx, time.Now()); looks++ {
		s, look, err = p.reexamine(ctx, j.session)
	}
	if errors.Is(err, proctree.ErrGone) || errors.Is(err, tmuxctl.ErrPaneGone) {
		return nil, look, object(agent.NoConversation, "it has exited by itself")
	}
	if err != nil {
		return nil, look, err
	}
	skips := s.Skips
	if s.pane != nil {
		view := readScreen(s.kind, look)
		if s.caller {
			view.Skips = view.Skips.Without(agent.Busy) // the turn on the screen is the one that runs reaper
		}
		skips.Merge(view.Skips)
		if view.Input != typed {
			skips.Add(agent.Draft, "someone has typed in its input box")
		}
	}
	if typed != "" {
		// The agent has just worked to draw reaper's own text.
		skips = skips.Without(agent.CPU)
	}
	if s.ID != j.ID || s.LastActive.After(j.LastActive) {
		skips.Add(agent.Active, "it was used after the pass began")
	}
	if skips = skips.Without(j.waived...); len(skips) > 0 {
		return nil, look, objection{skips}
	}
	return s, look, nil
}

// write puts the way back on disk.
func (p *parking) write(ctx context.Context, j job, s *session, look tmuxctl.Look) error {
	if holder, err := otherHolder(s.kind, s.Conversation, s.owns); err != nil {
		return err
	} else if holder.PID != 0 {
		return object(agent.Unsupported, openElsewhere)
	}

	record := s.wayBack()
	record.State, record.Trigger, record.ParkedAt = shelf.Parking, j.trigger, time.Now()
	record.Freed, record.Shelving = s.Memory, j.shelving
	record.Attempt = &shelf.Attempt{BySignal: j.bySignal || s.ExitBySignal, Close: j.close, Clean: j.clean}
	for _, helper := range s.tree[1:] {
		record.Attempt.Helpers = append(record.Attempt.Helpers, helper.ID)
	}
	if previous, err := p.shelf.Load(s.ID); err == nil {
		if previous.State == shelf.Parking {
			return object(agent.Backoff, "an earlier attempt has not ended yet")
		}
		record.Attempt.Previous = &previous
	} else if !errors.Is(err, fs.ErrNotExist) {
		p.log.Warnf("replacing a record: %v", err)
	}

	if diesWithAgent := s.pane != nil && s.shell.Process.PID == 0; diesWithAgent {
		own, err := look.OwnOption(ctx, remainOnExit)
		if err != nil {
			return err
		}
		record.Attempt.RemainOnExit, record.Attempt.Root = &own, s.Process
		if n := len(s.parents); n > 0 {
			record.Attempt.Root = s.parents[n-1].ID
		}
	}
	if s.pane == nil {
		noteTerminal(record.Attempt, s.tree[0])
	}
	p.record = record
	if err := p.store(ctx, look, j.card); err != nil {
		return errors.Join(fmt.Errorf("cannot write the way back: %w", err), p.forget())
	}
	reached("recorded", p.record)
	return nil
}

// store writes the record last, so that one which exists has all its files.
func (p *parking) store(ctx context.Context, look tmuxctl.Look, made *card.Card) (err error) {
	if p.record.Pane != nil {
		text, err := look.Text(ctx, savedHistory)
		if err != nil {
			return err
		}
		rows := shell.Rows(look)
		above := strings.Join(rows[:min(readScreen(p.kind, look).Above, len(rows))], "\n")
		if err := errors.Join(
			p.shelf.Write(p.record.ID, shelf.Screen, []byte(text)),
			p.shelf.Write(p.record.ID, shelf.LastScreen, []byte(above)),
		); err != nil {
			return err
		}
	}
	if made != nil {
		if err := p.saveCard(p.record.ID, *made); err != nil {
			return err
		}
	}
	if p.record.TranscriptSize, err = p.shelf.GuardExit(p.record.Conversation); err != nil {
		return err
	}
	return p.shelf.Save(p.record)
}

// forget takes the attempt off the shelf.
func (p *parking) forget() error {
	if previous := p.record.Attempt.Previous; previous != nil {
		return errors.Join(p.shelf.DropGuard(p.record.Conversation), p.shelf.Save(*previous))
	}
	return p.shelf.Withdraw(p.record.ID)
}

// setBack remembers a failure, so that the next attempt waits, and returns it.
func (p *parking) setBack(ctx context.Context, s *session, failure error) error {
	if errors.As(failure, new(objection)) {
		return failure
	}
	setback := shelf.Setback{Process: s.Process, Failures: s.setback.Failures + 1, LastActive: s.LastActive}
	if asked, found := errors.AsType[question](failure); found {
		setback.Question = &asked.Skip
		// The agent notes the end of its question a moment after the screen shows it.
		// That is reaper's doing, and must not count as use.
		_ = until(ctx, echoPatience, func() (bool, error) {
			return !s.kind.Inspect(p.input(s, time.Now())).Skips.Has(agent.Dialog), nil
		})
	}
	setback.At = time.Now()
	if err := p.shelf.SaveSetback(setback); err != nil {
		p.log.Debugf("cannot record a setback: %v", err)
	}
	return failure
}

// otherHolder returns a live process, other than those that are ours, that has c open.
func otherHolder(kind agent.Agent, c agent.Conversation, ours func(proctree.ID) bool) (proctree.ID, error) {
	holders, err := kind.Holders(c)
	for _, holder := range holders {
		if ours == nil || !ours(holder) {
			return holder, nil
		}
	}
	return proctree.ID{}, err
}
