package world

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/peers"
)

// Store is the state folder: the real one is a shelf.Shelf, which gives each
// call's contract. Records are saved through [World.Update] alone.
type Store interface {
	Dir() string
	CheckWritable() error
	Load(id string) (shelf.Record, error)
	Records() ([]shelf.Record, error)
	Save(record shelf.Record) error
	Remove(id string) error
	Withdraw(id string) error
	Unrecorded() ([]string, error)
	PruneBackoffs() error

	Path(id string, file shelf.File) (string, error)
	Read(id string, file shelf.File) ([]byte, error)
	Write(id string, file shelf.File, data []byte) error
	Predates(id string, file, other shelf.File) bool
	Keep(text string) (string, error)

	Protect(c agent.Conversation) error
	GuardExit(c agent.Conversation) (int64, error)
	CheckExit(c agent.Conversation, sizeBefore int64) error
	DropGuard(c agent.Conversation) error
	Swept(c agent.Conversation) bool
	Readable(c agent.Conversation) agent.Conversation
	PutBack(c agent.Conversation) error

	Backoff(process proctree.ID) shelf.Backoff
	SaveBackoff(backoff shelf.Backoff) error
	Paused() bool
	SetPaused(paused bool) error
	Append(event shelf.Event) error
	Events() []shelf.Event
	Follow() func() []shelf.Event
	History() (past []shelf.Event, next func() []shelf.Event)
	Snapshot() shelf.Snapshot
	Publish(snapshot shelf.Snapshot) error

	LockSession(ctx context.Context, id string, wait time.Duration, others ...string) (unlock func(), err error)
	LockCard(ctx context.Context, id string, wait time.Duration) (unlock func(), err error)
	Claim(ctx context.Context) (unlock func(), renew func() (deleted bool, err error), err error)
}

// LockTimeout is how long a command waits for another reaper to be done with a session.
const LockTimeout = 30 * time.Second

// Lock takes a session's lock, which every change to its pane or record needs. It
// also keeps cc-park out of the panes, where that is in use.
func (w *World) Lock(ctx context.Context, id string, wait time.Duration) (unlock func(), err error) {
	return w.Store.LockSession(ctx, id, wait, peers.Locate(w.Getenv).CCParkLock())
}

// ErrStale means that a record has changed since it was read.
var ErrStale = errors.New("its record was changed meanwhile")

// Update is the one way to change a record. It fails unless the stored record is
// still at revision, which is 0 if there is none that can be read, and may become
// what change makes of it. The caller holds the session's lock.
func (w *World) Update(id string, revision int, change func(*shelf.Record)) (shelf.Record, error) {
	stored, err := w.Store.Load(id)
	if stored.Revision != revision {
		return stored, cmp.Or(err, ErrStale)
	}
	record := model.Clone(stored)
	change(&record)
	record.Revision = revision + 1
	if err := model.CheckTransition(stored, record); err != nil {
		return stored, err
	}
	if err := w.Store.Save(record); err != nil {
		return stored, err
	}
	return record, nil
}

// Save is Update for a record that has been changed in place, and renews its revision.
func (w *World) Save(record *shelf.Record) error {
	saved, err := w.Update(record.ID, record.Revision, func(stored *shelf.Record) { *stored = model.Clone(*record) })
	if err == nil {
		record.Revision = saved.Revision
	}
	return err
}

// Note appends to the attempt log. What it tells of has happened either way.
func (w *World) Note(event shelf.Event) {
	event.At = time.Now()
	if err := w.Store.Append(event); errors.Is(err, shelf.ErrUnwritable) {
		w.Log.Debug(err) // a record or a snapshot fails too, and that is told once
	} else if err != nil {
		w.Log.Warnf("cannot write the attempt log: %v", err)
	}
}

// Warn tells the user, now and in the record, of something that went wrong in a park that goes on.
func (w *World) Warn(record *shelf.Record, err error) {
	w.Log.Errorf("%s: %v", model.Name(*record), err)
	if !strings.Contains(record.Warning, err.Error()) {
		record.Warning = strings.TrimPrefix(record.Warning+"; "+err.Error(), "; ")
	}
}

// Card returns a session's card as it is stored.
func (w *World) Card(id string) (card.Card, error) {
	data, err := w.Store.Read(id, shelf.Card)
	if err != nil {
		return card.Card{}, err
	}
	return card.Decode(data)
}

// SaveCard replaces a session's card.
func (w *World) SaveCard(id string, c card.Card) error {
	data, err := c.Encode()
	if err != nil {
		return err
	}
	return w.Store.Write(id, shelf.Card, data)
}
