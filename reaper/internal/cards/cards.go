// Package cards keeps what is written about a parked session: its card, and the
// lock and the notice in its worktree.
package cards

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pkg/worktree"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
)

// ParallelReads is how many cards are read or made at once.
const ParallelReads = 4

// Get returns a session's card, and makes it if this park has not.
func Get(ctx context.Context, w *world.World, record shelf.Record) card.Card {
	if stored, err := w.Card(record.ID); err == nil && !w.Store.Predates(record.ID, shelf.Card, shelf.Screen) {
		return stored
	}
	return save(w, record.ID, Fresh(ctx, w, record))
}

func save(w *world.World, id string, made card.Card) card.Card {
	if err := w.SaveCard(id, made); err != nil {
		w.Log.Debugf("cannot store a card: %v", err)
	}
	return made
}

// Fresh brings the free part of a card up to date, and keeps any summary.
func Fresh(ctx context.Context, w *world.World, record shelf.Record) card.Card {
	git, gitErr := w.Projects.Inspect(ctx, record.Launch.Dir)
	return update(w, record, git, gitErr)
}

func update(w *world.World, record shelf.Record, git worktree.State, gitErr error) card.Card {
	made, _ := w.Card(record.ID) // a damaged card is begun again
	if gitErr != nil {
		w.Log.Debugf("git: %v", gitErr)
		// Once the directory is gone, the card is all that still names the branch.
		git = cmp.Or(made.Git, git)
	}
	if git.Branch == made.Git.Branch {
		git.PullRequest = made.Git.PullRequest
	}
	history, err := reader(w, record)(0)
	if err != nil {
		made.Title, made.Git, made.Problem = record.Title, git, fmt.Sprintf("its conversation cannot be read: %v", err)
		return made
	}
	made.Update(record.Title, history, git)
	return made
}

func reader(w *world.World, record shelf.Record) card.Reader {
	return func(from agent.Cursor) (agent.History, error) {
		kind, err := w.Agent(record.Agent)
		if err != nil {
			return agent.History{}, err
		}
		return kind.History(w.Store.Readable(record.Conversation), from)
	}
}

// eagerLimit is the largest transcript that is read for a card after a pass.
const eagerLimit = 16 << 20

// Write makes the cards of sessions just parked. That of a long conversation,
// or of one parked for memory, waits until someone looks.
func Write(ctx context.Context, w *world.World, outcomes []model.Session) {
	byDir := map[string][]shelf.Record{}
	for _, outcome := range outcomes {
		if !outcome.Freed() || outcome.Scope != "" {
			continue
		}
		if record, err := w.Store.Load(outcome.ID); err == nil && record.TranscriptSize <= eagerLimit {
			byDir[record.Launch.Dir] = append(byDir[record.Launch.Dir], record)
		}
	}
	// Asking git is most of the cost, and sessions often share a folder.
	world.InParallel(slices.Sorted(maps.Keys(byDir)), ParallelReads, func(dir *string) {
		git, gitErr := w.Projects.Inspect(ctx, *dir)
		for _, record := range byDir[*dir] {
			if ctx.Err() == nil {
				save(w, record.ID, update(w, record, git, gitErr))
			}
		}
	})
}
