// Package shelf keeps the state folder, but for the environments and the brake's journal:
//
//	sessions/<id>/   one session: its record, last screen, saved transcript and card
//	attempts.jsonl   the attempt log
//	reasons.jsonl    each change in why a session was left running
//	snapshot.json    what the daemon last saw
//	setbacks/        attempts that failed, by process
//	rescued/         transcripts that shrank in an exit
//	unsent/          messages that could not be delivered
//	paused           there while the automatic triggers are off
//	*.lock           one reaper at a time on each session; one daemon at a time
//
// Screens and prompts hold secrets, so folders are 0700 and files 0600. Each file
// is replaced atomically, and a damaged one costs that file alone.
package shelf

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/google/renameio/v2"

	"github.com/reaper/reaper/internal/bounded"
	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/internal/unwritable"
)

// Shelf is a state folder. Nothing is created until something is written.
type Shelf struct{ dir string }

// At returns the shelf in dir.
func At(dir string) Shelf { return Shelf{dir} }

// Dir returns the state folder.
func (s Shelf) Dir() string { return s.dir }

// File is one of the files in a session's folder.
type File string

// The files that other packages fill.
const (
	// Screen is the pane before the exit, with history.
	Screen File = "screen.txt"
	// LastScreen is what lay above the input box.
	LastScreen File = "last-screen.txt"
	// Script is what the line ". FILE", which earlier releases typed, reads.
	Script File = "resume.sh"
	Card   File = "card.json"
)

// validID guards folder names, since ids come from agents' files and from other tools.
func validID(id string) bool {
	const alphanumeric = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return id != "" && len(id) <= 128 && id[0] != '_' && id[0] != '-' && strings.Trim(id, alphanumeric+"_-") == ""
}

// Path returns where a session's file is kept.
func (s Shelf) Path(id string, file File) (string, error) {
	if !validID(id) {
		return "", fmt.Errorf("%q is not a session id", id)
	}
	return filepath.Join(s.dir, "sessions", id, string(file)), nil
}

// Write replaces a session's file.
func (s Shelf) Write(id string, file File, data []byte) error {
	path, err := s.Path(id, file)
	if err != nil {
		return err
	}
	return replace(path, data)
}

// Read returns a session's file.
func (s Shelf) Read(id string, file File) ([]byte, error) {
	path, err := s.Path(id, file)
	if err != nil {
		return nil, err
	}
	return bounded.ReadFile(path, bounded.Small)
}

// Predates reports whether one of a session's files was written before another.
func (s Shelf) Predates(id string, file, other File) bool {
	written := func(file File) time.Time {
		path, _ := s.Path(id, file) // no path, no file
		if info, err := os.Stat(path); err == nil {
			return info.ModTime()
		}
		return time.Time{}
	}
	return written(file).Before(written(other))
}

// Keep stores text that must not be lost in a new file, and returns its path.
func (s Shelf) Keep(text string) (string, error) {
	dir := filepath.Join(s.dir, "unsent")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}

const pausedFile = "paused"

// Paused reports whether the automatic triggers are off.
func (s Shelf) Paused() bool {
	return slices.ContainsFunc(append(s.spares(pausedFile), filepath.Join(s.dir, pausedFile)), func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	})
}

// SetPaused turns the automatic triggers off or on. After ErrUnwritable they may be
// off even so, until the machine restarts: Paused tells.
func (s Shelf) SetPaused(paused bool) error {
	if paused {
		return s.replaceSomewhere(pausedFile, nil)
	}
	err := s.removeSpares(pausedFile)
	// A read-only file system refuses even to remove what is not there.
	if path := filepath.Join(s.dir, pausedFile); !missing(path) {
		err = errors.Join(err, ignoreMissing(os.Remove(path)))
	}
	return err
}

// CheckWritable reports what would stop a record from being written.
func (s Shelf) CheckWritable() error {
	path := filepath.Join(s.dir, "probe")
	if err := replace(path, []byte("reaper\n")); err != nil {
		return err
	}
	return ignoreMissing(os.Remove(path))
}

// replace writes no file that could not be read again.
func replace(path string, data []byte) error {
	if len(data) > bounded.Small {
		return fmt.Errorf("%s would hold %s, and the limit is %s", path, units.Size(int64(len(data))), units.ExactSize(bounded.Small))
	}
	return unwritable.Wrap(path, replaceFrom(path, bytes.NewReader(data)))
}

// replaceFrom goes around renameio.WriteFile, which keeps an old file's mode.
func replaceFrom(path string, content io.Reader) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	if _, err = io.Copy(pending.File, content); err == nil {
		err = pending.CloseAtomicallyReplace()
	}
	return errors.Join(err, pending.Cleanup())
}

// syncFolder makes a file's new name outlast a power cut, which renameio does not.
func syncFolder(path string) error {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	_ = folder.Sync() // some file systems cannot, and the file itself is synced
	return folder.Close()
}

func writeJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return replace(path, append(data, '\n'))
}

// asWritten has the second version of package json read what the first wrote. It takes
// a third of the time, and records are read by the thousand.
var asWritten = jsonv2.JoinOptions(jsonv1.FormatDurationAsNano(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func readJSON[T any](path string) (T, error) {
	var value T
	data, err := bounded.ReadFile(path, bounded.Small)
	if err != nil {
		return value, err
	}
	if err := jsonv2.Unmarshal(data, &value, asWritten); err != nil {
		return *new(T), fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
