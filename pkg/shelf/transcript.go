package shelf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/reaper/reaper/internal/unwritable"
	"github.com/reaper/reaper/pkg/agent"
)

const (
	// savedTranscript outlives the agent's own sweep of old transcripts.
	savedTranscript File = "transcript.jsonl"
	// beforeExit is the transcript as it was before the first key.
	beforeExit File = "before-exit.jsonl"

	// copyLimit is the largest transcript that is copied before an exit. A larger
	// one would hold up the park and fill the cache just when memory is short. It
	// is linked instead, which saves it from being replaced but not from being cut.
	copyLimit = 64 << 20
	// farCopyLimit is the same for a shelf on another file system, where no link
	// can be made and room may be short. A larger transcript is copied after the exit.
	farCopyLimit = 1 << 20
)

// Protect saves c's transcript from its agent's sweep.
func (s Shelf) Protect(c agent.Conversation) error {
	saved, err := s.Path(c.ID, savedTranscript)
	if err != nil || c.Transcript == "" {
		return err
	}
	if hardLink(c.Transcript, saved) != nil {
		if err := update(c.Transcript, saved); err != nil {
			return err
		}
	}
	return s.noteOrigin(c)
}

// GuardExit saves c's transcript from whatever the exit does to it, and returns its size.
func (s Shelf) GuardExit(c agent.Conversation) (int64, error) {
	before, err := s.Path(c.ID, beforeExit)
	if err != nil || c.Transcript == "" {
		return 0, err
	}
	info, err := os.Stat(c.Transcript)
	if err != nil {
		return 0, err
	}
	switch linked := hardLink(c.Transcript, before) == nil; {
	case linked && info.Size() > copyLimit:
		return info.Size(), nil
	case !linked && info.Size() > farCopyLimit:
		return info.Size(), s.DropGuard(c) // an earlier attempt's
	}
	return info.Size(), duplicate(c.Transcript, before)
}

// CheckExit ends what GuardExit began. If the transcript has shrunk, what was
// saved is kept beside it, where no clean-up of the shelf reaches, and the error
// says where.
func (s Shelf) CheckExit(c agent.Conversation, sizeBefore int64) error {
	before, err := s.Path(c.ID, beforeExit)
	if err != nil || c.Transcript == "" {
		return err
	}
	saved, _ := s.Path(c.ID, savedTranscript) // the id has just been checked
	info, err := os.Stat(c.Transcript)
	switch {
	case errors.Is(err, fs.ErrNotExist) && missing(before):
		return errors.New("the transcript VANISHED during the exit, and was too large to have been copied")
	case errors.Is(err, fs.ErrNotExist):
		err = errors.Join(link(before, c.Transcript), s.Protect(c))
		return errors.Join(errors.New("the transcript VANISHED during the exit, and reaper put it back"), err)
	case err != nil:
		return err
	case info.Size() >= sizeBefore:
		// The guard becomes the saved copy, so that there is never a second one, nor none.
		if err := ignoreMissing(os.Rename(before, saved)); err != nil {
			return err
		}
		return errors.Join(s.Protect(c), s.DropGuard(c))
	}

	shrank := fmt.Sprintf("the transcript SHRANK from %d to %d bytes during the exit", sizeBefore, info.Size())
	for _, earlier := range []string{before, saved} {
		kept, err := os.Stat(earlier)
		if err != nil || kept.Size() <= info.Size() {
			continue
		}
		rescued := filepath.Join(s.dir, "rescued", fmt.Sprintf("%s-%d.jsonl", c.ID, kept.Size()))
		if link(earlier, rescued) != nil {
			return fmt.Errorf("%s; the earlier content is in %s", shrank, earlier)
		}
		return errors.Join(fmt.Errorf("%s; the earlier content is in %s", shrank, rescued), s.Protect(c))
	}
	return errors.Join(errors.New(shrank+", and was too large to have been copied"), s.Protect(c))
}

// DropGuard deletes what GuardExit saved.
func (s Shelf) DropGuard(c agent.Conversation) error {
	before, err := s.Path(c.ID, beforeExit)
	if err != nil {
		return err
	}
	return ignoreMissing(os.Remove(before))
}

// Swept reports whether c's transcript is gone, and PutBack could restore it.
func (s Shelf) Swept(c agent.Conversation) bool {
	saved, err := s.Path(c.ID, savedTranscript)
	return err == nil && c.Transcript != "" && missing(c.Transcript) && !missing(saved)
}

// Readable returns c with the saved transcript in place of one that has been swept.
func (s Shelf) Readable(c agent.Conversation) agent.Conversation {
	if s.Swept(c) {
		c.Transcript, _ = s.Path(c.ID, savedTranscript) // Swept has checked the id
	}
	return c
}

// PutBack restores c's transcript if it is gone.
func (s Shelf) PutBack(c agent.Conversation) error {
	saved, err := s.Path(c.ID, savedTranscript)
	switch {
	case err != nil || c.Transcript == "" || !missing(c.Transcript):
		return err
	case missing(saved):
		return fmt.Errorf("the transcript %s is gone, and reaper has no copy", c.Transcript)
	}
	if err := link(saved, c.Transcript); err != nil {
		return err
	}
	// The sweep goes by modification time, and would take it again.
	return os.Chtimes(c.Transcript, time.Time{}, time.Now())
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// link makes to a second name of from or, across file systems, a copy.
func link(from, to string) error {
	if hardLink(from, to) == nil {
		return nil
	}
	return duplicate(from, to)
}

func hardLink(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	temporary := to + ".new"
	if err := ignoreMissing(os.Remove(temporary)); err != nil {
		return err
	}
	if err := os.Link(from, temporary); err != nil {
		return err
	}
	// Renaming one name of a file onto another leaves both.
	return errors.Join(os.Rename(temporary, to), ignoreMissing(os.Remove(temporary)))
}

func duplicate(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return unwritable.Wrap(to, replaceFrom(to, source))
}

// update makes to a copy of from. Where from has only grown since the last copy,
// it adds what is new, which takes no room for a second one. If it fails, to is as it was.
func update(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	old, err := os.OpenFile(to, os.O_RDWR, 0)
	if err != nil {
		return duplicate(from, to)
	}
	defer old.Close()
	size, err := io.Copy(matcher{source}, old)
	if err != nil {
		return duplicate(from, to)
	}
	if _, err := io.Copy(old, source); err != nil {
		return errors.Join(err, old.Truncate(size))
	}
	return old.Sync()
}

// matcher is a writer that fails unless it is given just what its reader yields.
type matcher struct{ want io.Reader }

func (m matcher) Write(got []byte) (int, error) {
	want := make([]byte, len(got))
	if _, err := io.ReadFull(m.want, want); err != nil || !bytes.Equal(got, want) {
		return 0, errors.New("the files differ")
	}
	return len(got), nil
}
