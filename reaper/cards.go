package reaper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pkg/worktree"
)

// Entry is a parked session with its card.
type Entry struct {
	Parked
	Card card.Card `json:"card"`
}

// Shelf returns the sessions that are waiting to be resumed, the last parked first,
// without their cards. The error may come with entries: it names records that are damaged.
func (r *Reaper) Shelf(ctx context.Context) ([]Entry, error) {
	v, err := r.quickSurvey(ctx)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, 0, len(v.records))
	for _, parked := range r.standings(ctx, v) {
		if parked.State.Waiting() {
			entries = append(entries, Entry{Parked: parked})
		}
	}
	return entries, v.problem()
}

// ReadCards gives entries their cards. For speed it reads no transcript, so a card
// that is damaged, or has not been made yet, is empty until Show makes it.
func (r *Reaper) ReadCards(entries []Entry) {
	pointers := make([]*Entry, len(entries))
	for i := range entries {
		pointers[i] = &entries[i]
	}
	inParallel(pointers, runtime.GOMAXPROCS(0), func(e *Entry) { e.Card, _ = r.storedCard(e.ID) })
}

// Show returns the session that query names, with its whole card.
func (r *Reaper) Show(ctx context.Context, query string) (Entry, error) {
	record, err := r.findRecord(query)
	if err != nil {
		return Entry{}, err
	}
	return Entry{describeRecord(record), r.card(ctx, record)}, nil
}

// Screen returns what a session's pane showed before it was parked, safe to print.
func (r *Reaper) Screen(id string) (string, error) {
	screen, err := r.shelf.Read(id, shelf.Screen)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("no screen was saved for this session")
	}
	return plain.Text(string(screen)), err
}

func (r *Reaper) storedCard(id string) (card.Card, error) {
	data, err := r.shelf.Read(id, shelf.Card)
	if err != nil {
		return card.Card{}, err
	}
	return card.Decode(data)
}

func (r *Reaper) saveCard(id string, c card.Card) error {
	data, err := c.Encode()
	if err != nil {
		return err
	}
	return r.shelf.Write(id, shelf.Card, data)
}

// card returns a session's card, and makes it if this park has not.
func (r *Reaper) card(ctx context.Context, record shelf.Record) card.Card {
	if stored, err := r.storedCard(record.ID); err == nil && !r.shelf.Predates(record.ID, shelf.Card, shelf.Screen) {
		return stored
	}
	return r.renewCard(ctx, record)
}

func (r *Reaper) renewCard(ctx context.Context, record shelf.Record) card.Card {
	made := r.freshCard(ctx, record)
	if err := r.saveCard(record.ID, made); err != nil {
		r.log.Debugf("cannot store a card: %v", err)
	}
	return made
}

// freshCard brings the free part of a card up to date, and keeps any summary.
func (r *Reaper) freshCard(ctx context.Context, record shelf.Record) card.Card {
	made, _ := r.storedCard(record.ID) // a damaged card is begun again
	git, err := worktree.Inspect(ctx, record.Launch.Dir)
	if err != nil {
		r.log.Debugf("git: %v", err)
		// Once the directory is gone, the card is all that still names the branch.
		git = cmp.Or(made.Git, git)
	}
	if git.Branch == made.Git.Branch {
		git.PullRequest = made.Git.PullRequest
	}
	history, err := r.reader(record)(0)
	if err != nil {
		made.Title, made.Git, made.Problem = record.Title, git, fmt.Sprintf("its conversation cannot be read: %v", err)
		return made
	}
	made.Update(record.Title, history, git)
	return made
}

func (r *Reaper) reader(record shelf.Record) card.Reader {
	return func(from agent.Cursor) (agent.History, error) {
		kind, err := r.agentNamed(record.Agent)
		if err != nil {
			return agent.History{}, err
		}
		return kind.History(r.shelf.Readable(record.Conversation), from)
	}
}

// eagerCardLimit is the largest transcript that is read for a card during a pass.
const eagerCardLimit = 16 << 20

// writeCards makes the cards of sessions just parked. That of a long conversation,
// or of one parked for memory, waits until someone looks: a pass must stay short.
func (r *Reaper) writeCards(ctx context.Context, outcomes []Session) {
	inParallel(outcomes, runtime.GOMAXPROCS(0), func(outcome Session) {
		if !outcome.Freed() || outcome.short != nil || ctx.Err() != nil {
			return
		}
		if record, err := r.shelf.Load(outcome.ID); err == nil && record.TranscriptSize <= eagerCardLimit {
			r.renewCard(ctx, record)
		}
	})
}
