package sim

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
)

// disk is the state folder.
type disk struct {
	records      map[string]shelf.Record
	files        map[string]map[shelf.File][]byte
	backoffs     map[proctree.ID]shelf.Backoff
	environments map[string]savedEnvironment
	snapshot     shelf.Snapshot
	events       []shelf.Event
	// pausedAt is when automatic parking was turned off, if it is.
	pausedAt time.Time
	locks    map[string]*Reaper
	// A disk that is readOnly is full too, and can hold no lock.
	full, readOnly bool
	// deletions counts the times that the folder has been deleted.
	deletions int
}

func newDisk() disk {
	return disk{
		records: map[string]shelf.Record{}, files: map[string]map[shelf.File][]byte{},
		backoffs: map[proctree.ID]shelf.Backoff{}, locks: map[string]*Reaper{}, environments: map[string]savedEnvironment{},
	}
}

func (m *Machine) deleteStateFolder() {
	m.say("user", "deletes the state folder")
	old := m.disk
	m.disk = newDisk()
	m.disk.locks, m.disk.deletions = old.locks, old.deletions+1
}

func (m *Machine) fillDisk(full bool) {
	m.say("disk", "full: %v", full)
	m.disk.full = full
}

// store is the state folder, as one reaper sees it. No session has a transcript.
type store struct{ *Reaper }

var errFull = fmt.Errorf("%w /state: %w", shelf.ErrUnwritable, syscall.ENOSPC)

// write is call for one that changes the disk.
func (s store) write(what string, do func()) error {
	m := s.m
	time.Sleep(ask(s.Reaper, "seek for "+what, func() time.Duration {
		if d := m.dice(s.name, what); d.chance(m.faults.SlowWrite) {
			return d.upTo(8 * time.Second)
		}
		return 0
	}))
	return s.call(what, func(d dice) error {
		if m.disk.full || d.chance(m.faults.WriteFails) {
			return errFull
		}
		return s.mayCrash(d, func() error {
			do()
			return nil
		})
	})
}

func (s store) Save(record shelf.Record) error {
	return s.write("save "+record.ID+" as "+model.Stage(record), func() {
		s.m.say(s.name, "saves %s as %s", record.ID, model.Stage(record))
		s.m.disk.records[record.ID] = model.Clone(record)
		s.m.checkWrite(s.Reaper, record.ID)
	})
}

func (s store) Load(id string) (shelf.Record, error) {
	return fetch(s.Reaper, "load "+id, func() (shelf.Record, error) {
		if record, found := s.m.disk.records[id]; found {
			return model.Clone(record), nil
		}
		return shelf.Record{}, fs.ErrNotExist
	})
}

func (s store) Records() ([]shelf.Record, error) {
	return fetch(s.Reaper, "records", func() (records []shelf.Record, _ error) {
		for _, id := range slices.Sorted(maps.Keys(s.m.disk.records)) {
			records = append(records, model.Clone(s.m.disk.records[id]))
		}
		return records, nil
	})
}

func (s store) Remove(id string) error {
	return s.call("remove "+id, func(d dice) error {
		return s.mayCrash(d, func() error {
			s.m.say(s.name, "removes %s", id)
			delete(s.m.disk.records, id)
			delete(s.m.disk.files, id)
			s.m.checkWrite(s.Reaper, id)
			return nil
		})
	})
}

func (s store) Withdraw(id string) error { return s.Remove(id) }

func (s store) Unrecorded() ([]string, error) {
	return fetch(s.Reaper, "unrecorded", func() ([]string, error) {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(s.m.disk.files)), func(id string) bool { return s.m.disk.records[id].ID != "" }), nil
	})
}

func (s store) Write(id string, file shelf.File, data []byte) error {
	return s.write("write "+id+" "+string(file), func() {
		if s.m.disk.files[id] == nil {
			s.m.disk.files[id] = map[shelf.File][]byte{}
		}
		s.m.disk.files[id][file] = data
	})
}

func (s store) Read(id string, file shelf.File) ([]byte, error) {
	return fetch(s.Reaper, "read "+id, func() ([]byte, error) {
		if data, found := s.m.disk.files[id][file]; found {
			return data, nil
		}
		return nil, fs.ErrNotExist
	})
}

func (s store) Backoff(process proctree.ID) (backoff shelf.Backoff) {
	s.m.Do(func() { backoff = s.m.disk.backoffs[process] })
	return backoff
}

func (s store) SaveBackoff(backoff shelf.Backoff) error {
	return s.write(about("back off from", backoff.Process.PID), func() { s.m.disk.backoffs[backoff.Process] = backoff })
}

func (s store) Paused() bool {
	return ask(s.Reaper, "paused", func() bool { return !s.m.disk.pausedAt.IsZero() })
}

func (s store) SetPaused(paused bool) error {
	return s.call("pause", func(dice) error {
		if s.m.say(s.name, "paused: %v", paused); !paused {
			s.m.disk.pausedAt = time.Time{}
		} else if s.m.disk.pausedAt.IsZero() {
			s.m.disk.pausedAt = time.Now()
		}
		return nil
	})
}

func (s store) Append(event shelf.Event) error {
	return s.write("log "+string(event.Kind)+event.ID, func() { s.m.disk.events = append(s.m.disk.events, event) })
}

func (s store) History() ([]shelf.Event, func() []shelf.Event) {
	return ask(s.Reaper, "history", func() []shelf.Event { return slices.Clone(s.m.disk.events) }), s.Follow()
}

func (s store) Events() []shelf.Event {
	events, _ := s.History()
	return slices.DeleteFunc(events, func(e shelf.Event) bool { return e.Kind == shelf.EventLeft })
}

// Follow gives no events, which only the metrics want.
func (store) Follow() func() []shelf.Event { return func() []shelf.Event { return nil } }

func (s store) Snapshot() shelf.Snapshot {
	return ask(s.Reaper, "snapshot", func() shelf.Snapshot {
		snapshot := s.m.disk.snapshot
		snapshot.Sightings = slices.Clone(snapshot.Sightings)
		return snapshot
	})
}

func (s store) Publish(snapshot shelf.Snapshot) error {
	return s.write("publish", func() {
		s.m.disk.snapshot = snapshot
		s.m.noteRecorded(snapshot.Families)
		for _, sighting := range snapshot.Sightings {
			if p := s.m.byID(sighting.Process); p != nil && sighting.WayBack != nil {
				p.agent.published = true
			}
		}
	})
}

func (s store) lock(ctx context.Context, name string, wait time.Duration) (func(), error) {
	locks := func() map[string]*Reaper { return s.m.disk.locks }
	for deadline := time.Now().Add(wait); ; {
		err := s.call("lock "+name+" within "+wait.String(), func(dice) error {
			if s.m.disk.readOnly {
				return errFull
			}
			if locks()[name] != nil {
				return shelf.ErrLocked
			}
			locks()[name] = s.Reaper
			return nil
		})
		if err == nil {
			return func() {
				_ = s.call("unlock "+name, func(dice) error { // a crash has let go of it
					delete(locks(), name)
					return nil
				})
			}, nil
		}
		if !errors.Is(err, shelf.ErrLocked) || !time.Now().Before(deadline) {
			return nil, err
		}
		if err := world.Sleep(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func (s store) LockSession(ctx context.Context, id string, wait time.Duration, _ ...string) (func(), error) {
	return s.lock(ctx, id, wait)
}

func (s store) LockCard(ctx context.Context, id string, wait time.Duration) (func(), error) {
	return s.lock(ctx, "card "+id, wait)
}

func (s store) Claim(ctx context.Context) (unlock func(), renew func() (bool, error), err error) {
	unlock, err = s.lock(ctx, "daemon", 0)
	deletions := func() int { return ask(s.Reaper, "renew", func() int { return s.m.disk.deletions }) }
	known := deletions()
	return unlock, func() (bool, error) {
		before := known
		known = deletions()
		return known > before, nil
	}, err
}

func (s store) CheckExit(c agent.Conversation, _ int64) (err error) {
	s.m.Do(func() {
		if s.m.session(c.ID).Shrinks {
			err = errors.New("its transcript shrank")
		}
	})
	return err
}

func (store) Dir() string          { return "/state" }
func (store) CheckWritable() error { return nil }
func (store) PruneBackoffs() error { return nil }
func (store) Path(id string, file shelf.File) (string, error) {
	return "/state/" + id + "/" + string(file), nil
}
func (store) Predates(string, shelf.File, shelf.File) bool     { return false }
func (store) Keep(string) (string, error)                      { return "/state/unsent", nil }
func (store) Protect(agent.Conversation) error                 { return nil }
func (store) GuardExit(agent.Conversation) (int64, error)      { return 0, nil }
func (store) DropGuard(agent.Conversation) error               { return nil }
func (store) Swept(agent.Conversation) bool                    { return false }
func (store) Readable(c agent.Conversation) agent.Conversation { return c }
func (store) PutBack(agent.Conversation) error                 { return nil }
