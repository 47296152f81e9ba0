package shelf

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"
)

// logLimit is the size at which the log is moved aside, in place of the one before.
const logLimit = 1 << 20

func (s Shelf) logPath() string { return filepath.Join(s.dir, "attempts.jsonl") }

// Append adds an event to the attempt log.
func (s Shelf) Append(event Event) error {
	line, err := json.Marshal(event)
	if err != nil {
		return err
	}
	// Writers take turns, so that only one of them moves a full log aside.
	unlock, err := s.lock(context.Background(), time.Second, lockFile{path: s.logPath() + ".lock"})
	if err != nil {
		return err
	}
	defer unlock()
	if info, err := os.Stat(s.logPath()); err == nil && info.Size() >= logLimit {
		if err := os.Rename(s.logPath(), s.logPath()+".1"); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(s.logPath(), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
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

// Events returns the events that the log still holds, oldest first.
func (s Shelf) Events() []Event {
	older, _ := readEvents(s.logPath()+".1", 0)
	newer, _ := readEvents(s.logPath(), 0)
	return append(older, newer...)
}

// Follow returns a function that gives the events appended since it was last called.
func (s Shelf) Follow() func() []Event {
	var offset int64
	known, err := os.Stat(s.logPath())
	if err == nil {
		offset = known.Size()
	}
	return func() (events []Event) {
		now, err := os.Stat(s.logPath())
		if err != nil {
			return nil
		}
		if known != nil && (!os.SameFile(known, now) || now.Size() < offset) {
			events, _ = readEvents(s.logPath()+".1", offset)
			offset = 0
		}
		if known = now; now.Size() > offset {
			var newer []Event
			newer, offset = readEvents(s.logPath(), offset)
			events = append(events, newer...)
		}
		return events
	}
}

// readEvents reads the whole lines from offset on, and passes over damaged ones.
func readEvents(path string, offset int64) (events []Event, end int64) {
	file, err := os.Open(path)
	if err != nil {
		return nil, offset
	}
	defer file.Close()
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
