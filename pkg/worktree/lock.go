package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/reaper/reaper/internal/bounded"
	"github.com/reaper/reaper/pkg/proctree"
)

const (
	lockPrefix = "reaper:"
	lockReason = lockPrefix + " a parked session needs this worktree; see 'reaper parked'"
)

// lockFile is described in gitrepository-layout(5). It is written directly
// because git can replace a lock only by leaving the tree unlocked for a moment.
func (t tree) lockFile() string { return filepath.Join(t.gitDir, "locked") }

func (t tree) lock(note func(string)) error {
	if !t.linked() {
		return nil
	}
	content, err := bounded.ReadFile(t.lockFile(), bounded.Small)
	reason := strings.TrimSpace(string(content))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = create(t.lockFile(), lockReason+"\n", 0o644)
	case err != nil, strings.HasPrefix(reason, lockPrefix):
	case abandoned(reason):
		err = renameio.WriteFile(t.lockFile(), []byte(lockReason+"\n"), 0o644)
	default:
		note(fmt.Sprintf("the worktree keeps the lock that it already had (%q)", reason))
		return nil
	}
	if err != nil {
		return fmt.Errorf("locking the worktree: %w", err)
	}
	return nil
}

func (t tree) unlock() error {
	reason, err := bounded.ReadFile(t.lockFile(), bounded.Small)
	if err == nil && strings.HasPrefix(string(reason), lockPrefix) {
		err = os.Remove(t.lockFile())
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("unlocking the worktree: %w", err)
	}
	return nil
}

// abandoned reports whether reason is that of a Claude Code process that has
// gone. Claude Code sweeps such locks away, so they protect nothing.
func abandoned(reason string) bool {
	match := regexp.MustCompile(`^claude (?:session|agent) .+ \(pid (\d+)(?: start (.+))?\)$`).FindStringSubmatch(reason)
	if match == nil {
		return false
	}
	pid, err := strconv.Atoi(match[1])
	if err != nil {
		return false
	}
	process, err := proctree.Lookup(pid)
	if err != nil {
		return errors.Is(err, proctree.ErrGone)
	}
	// Only on Linux is its start stamp known to be the same as proctree's.
	start, err := strconv.ParseUint(match[2], 10, 64)
	return runtime.GOOS == "linux" && err == nil && start != process.Start
}

// create writes a file where nothing is, not even a dangling symlink.
func create(path, content string, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err = errors.Join(err, file.Close()); err != nil {
		// Half a file would later pass for someone else's, and stay for good.
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
