package shelf

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/reaper/reaper/internal/bounded"
	"github.com/reaper/reaper/pkg/agent"
)

// origin holds the path from which the transcript was saved, so that it can be put
// back without the record.
const origin File = "transcript.origin"

// DamageError is a record that cannot be read.
type DamageError struct {
	// Conversation has the id and, if it can be told, where the transcript belongs.
	agent.Conversation
	// Saved is reaper's copy of the transcript, or "".
	Saved string

	cause error
}

func (e *DamageError) Error() string { return e.cause.Error() }
func (e *DamageError) Unwrap() error { return e.cause }

// Damages returns every DamageError in err.
func Damages(err error) (found []*DamageError) {
	switch err := err.(type) { //nolint:errorlint // errors.As would stop at the first
	case *DamageError:
		return []*DamageError{err}
	case interface{ Unwrap() error }:
		return Damages(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, each := range err.Unwrap() {
			found = append(found, Damages(each)...)
		}
	}
	return found
}

// mostTold is how many damaged records an error names.
const mostTold = 5

// manyDamaged keeps a shelf that a newer reaper wrote, say, from filling every report.
type manyDamaged []error

func (m manyDamaged) Unwrap() []error { return m }
func (m manyDamaged) Error() string {
	return fmt.Sprintf("%v\nand %d more; \"reaper doctor\" names them all", errors.Join(m[:mostTold]...), len(m)-mostTold)
}

// briefly is errors.Join for the errors of records.
func briefly(errs []error) error {
	if errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil }); len(errs) > mostTold {
		return manyDamaged(errs)
	}
	return errors.Join(errs...)
}

func (s Shelf) noteOrigin(c agent.Conversation) error {
	if noted, _ := s.Read(c.ID, origin); string(noted) == c.Transcript {
		return nil
	}
	return s.Write(c.ID, origin, []byte(c.Transcript))
}

// damage tells what is left of the session whose record is at path.
func damage(id, path string, cause error) error {
	dir, e := filepath.Dir(path), &DamageError{cause: cause}
	if saved := filepath.Join(dir, string(savedTranscript)); !missing(saved) {
		e.Saved = saved
	}
	noted, _ := bounded.ReadFile(filepath.Join(dir, string(origin)), headSize) // the first release made none
	for _, transcript := range []string{transcriptIn(path), string(noted)} {
		if filepath.IsAbs(transcript) && strings.Contains(filepath.Base(transcript), id) {
			e.Transcript = transcript
		}
	}
	e.ID = id
	return e
}

// headSize is more than a record takes to get to its transcript's path.
const headSize = 64 << 10

var transcriptField = regexp.MustCompile(`"transcript": *("(?:[^"\\]|\\.)*")`)

// transcriptIn finds the transcript's path in a record whose beginning is whole.
func transcriptIn(path string) (transcript string) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.NewSectionReader(file, 0, headSize)) // whatever can be read
	if field := transcriptField.FindSubmatch(head); field != nil && json.Unmarshal(field[1], &transcript) != nil {
		return ""
	}
	return transcript
}
