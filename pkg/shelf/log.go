package shelf

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/reaper/reaper/internal/unwritable"
)

// logLimit is the size at which a log is moved aside, in place of the one before.
const logLimit = 1 << 20

func (s Shelf) logPath() string { return filepath.Join(s.dir, "attempts.jsonl") }

// reasonsPath is a log of its own, since its many lines would crowd out the parks.
func (s Shelf) reasonsPath() string { return filepath.Join(s.dir, "reasons.jsonl") }

// Append adds an event to the attempt log or, for EventLeft, to the log of reasons.
func (s Shelf) Append(event Event) error {
	path := s.logPath()
	if event.Kind == EventLeft {
		path = s.reasonsPath()
	}
	line, err := json.Marshal(event)
	if err != nil {
		return err
	}
	// Writers take turns, so that only one of them moves a full log aside.
	unlock, err := s.lock(context.Background(), time.Second, lockFile{path: path + ".lock"})
	if err != nil {
		return err
	}
	defer unlock()
	return unwritable.Wrap(path, appendLine(path, line))
}

func appendLine(path string, line []byte) error {
	if info, err := os.Stat(path); err == nil && info.Size() >= logLimit {
		if err := os.Rename(path, path+".1"); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if endsTorn(file) {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}

// endsTorn reports whether a write to the log was cut short.
func endsTorn(log *os.File) bool {
	var last [1]byte
	if _, err := log.Seek(-1, io.SeekEnd); err != nil {
		return false
	}
	_, err := log.Read(last[:])
	return err == nil && last[0] != '\n'
}

// Events returns the events that the attempt log still holds, oldest first.
func (s Shelf) Events() []Event {
	events, _ := readLog(s.logPath())
	return events
}

// Follow returns a function that gives the events appended to the attempt log since it was last called.
func (s Shelf) Follow() func() []Event {
	t := &tail{path: s.logPath()}
	if t.known, _ = os.Stat(t.path); t.known != nil {
		t.offset = t.known.Size()
	}
	return t.next
}

// History is Events and Follow for both logs. No event is in neither, or in both.
func (s Shelf) History() (past []Event, next func() []Event) {
	attempts, moreAttempts := readLog(s.logPath())
	reasons, moreReasons := readLog(s.reasonsPath())
	return merge(attempts, reasons), func() []Event { return merge(moreAttempts.next(), moreReasons.next()) }
}

func merge(a, b []Event) []Event {
	return slices.SortedStableFunc(slices.Values(slices.Concat(a, b)), func(a, b Event) int { return a.At.Compare(b.At) })
}

func readLog(path string) ([]Event, *tail) {
	older, _ := readEvents(path+".1", 0)
	t := &tail{path: path}
	return append(older, t.next()...), t
}

// tail is a place in a log.
type tail struct {
	path   string
	known  os.FileInfo
	offset int64
}

func (t *tail) next() (events []Event) {
	now, err := os.Stat(t.path)
	if err != nil {
		return nil
	}
	if t.known != nil && (!os.SameFile(t.known, now) || now.Size() < t.offset) {
		events, _ = readEvents(t.path+".1", t.offset)
		t.offset = 0
	}
	if t.known = now; now.Size() > t.offset {
		var newer []Event
		newer, t.offset = readEvents(t.path, t.offset)
		events = append(events, newer...)
	}
	return events
}

// readEvents reads the whole lines from offset on, and passes over damaged ones. Of
// a log that something else has made too long, it reads the end.
func readEvents(path string, offset int64) (events []Event, end int64) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, offset
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil {
		offset = max(offset, info.Size()-2*logLimit)
	}
	lines := bufio.NewReader(io.NewSectionReader(file, offset, 2*logLimit))
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return events, offset
		}
		offset += int64(len(line))
		var event Event
		if json.Unmarshal(line, &event) == nil && event.Kind != "" {
			events = append(events, event)
		}
	}
}
