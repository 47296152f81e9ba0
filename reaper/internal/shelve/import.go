package shelve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/peers"
	"github.com/reaper/reaper/reaper/internal/world"
)

// Imported is what Import did.
type Imported struct {
	Added []model.Parked
	// Known counts the sessions that were on the shelf already, or are running.
	Known int
	// Skipped says, for each line, file or session that was passed over, why.
	Skipped []string
}

// errKnown means that an import has nothing to add.
var errKnown = errors.New("known already")

// Import puts on the shelf what cc-park and claude-park have parked. It changes
// none of their files, and runs none of their commands.
func Import(ctx context.Context, w *world.World) (Imported, error) {
	var imported Imported
	entries, problems := peers.Locate(w.Getenv).Read()
	for _, problem := range problems {
		imported.Skipped = append(imported.Skipped, problem.String())
	}
	for _, entry := range entries {
		switch record, err := importEntry(ctx, w, entry); {
		case errors.Is(err, errKnown):
			imported.Known++
		case errors.Is(err, shelf.ErrLocked):
			return imported, err
		case err != nil:
			imported.Skipped = append(imported.Skipped, fmt.Sprintf("%s's session %s: %v", entry.Tool, entry.Conversation.ID, err))
		default:
			imported.Added = append(imported.Added, model.Describe(record))
		}
	}
	return imported, nil
}

func recordOf(entry peers.Entry) shelf.Record {
	record := shelf.Record{
		Conversation: entry.Conversation, Agent: entry.Launch.Resume[0], AgentVersion: entry.Version,
		Title: plain.Line(entry.Title), Launch: entry.Launch,
		State: shelf.Parked, Trigger: shelf.Imported, ParkedAt: entry.ParkedAt, Freed: entry.Freed,
	}
	if entry.Closed {
		record.State = shelf.Closed
	}
	if entry.Card != nil && len(entry.Cleaned) > 0 {
		record.Shelving = &shelf.Shelving{Worktree: entry.Card.Git.Root, Removed: entry.Cleaned}
	}
	return record
}

func importEntry(ctx context.Context, w *world.World, entry peers.Entry) (shelf.Record, error) {
	record := recordOf(entry)
	unlock, err := w.Lock(ctx, record.ID, world.LockTimeout)
	if err != nil {
		return record, err
	}
	defer unlock()
	stored, err := w.Store.Load(record.ID)
	record.Revision = stored.Revision
	if err == nil && (stored.State == shelf.Parking || !stored.ParkedAt.Before(record.ParkedAt)) {
		return record, errKnown
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return record, err
	}
	kind, err := w.Agent(record.Agent)
	if err != nil {
		return record, err
	}
	if holder, _ := world.Holder(kind, record.Conversation, nil); holder.PID != 0 { // resuming asks again
		return record, errKnown
	}
	if entry.UsedSince {
		return record, errors.New("it has been resumed and used since it was parked")
	}

	source := record.Conversation
	if _, err := os.Stat(source.Transcript); err != nil {
		source.Transcript = entry.SavedTranscript
	}
	if source.Transcript != "" {
		history, err := kind.History(source, 0)
		if err := errors.Join(err, w.Store.Protect(source)); err != nil {
			return record, err
		}
		record.End = history.End
	} else if entry.Card == nil {
		return record, errors.New("its transcript is gone")
	}

	if entry.Screen != "" {
		err = w.Store.Write(record.ID, shelf.Screen, []byte(entry.Screen))
	}
	if entry.Card != nil {
		err = errors.Join(err, w.SaveCard(record.ID, *entry.Card))
	}
	if err != nil {
		return record, err
	}
	err = w.Save(&record)
	return record, err
}
