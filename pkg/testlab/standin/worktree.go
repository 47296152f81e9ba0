package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// worktree is a git worktree made by -w, as the transcript records it.
type worktree struct {
	OriginalCWD string `json:"originalCwd"`
	Path        string `json:"worktreePath"`
	Name        string `json:"worktreeName"`
	Branch      string `json:"worktreeBranch"`
}

// enterWorktree moves into the worktree that -w asks for, or that the resumed session was in.
func (s *session) enterWorktree() error {
	if s.opts.has("worktree") {
		name, repo := cmp.Or(s.opts.value("worktree"), "quiet-folding-"+randomHex(4)), workingDir()
		w := &worktree{repo, filepath.Join(repo, ".claude", "worktrees", name), name, "worktree-" + name}
		if _, err := os.Stat(w.Path); err != nil {
			if _, err := output("git", "worktree", "add", "-B", w.Branch, w.Path); err != nil {
				return err
			}
		}
		s.worktree = w
	}
	if s.worktree == nil || os.Chdir(s.worktree.Path) != nil {
		s.worktree = nil
		return nil
	}
	s.worktree.unlock()
	reason := fmt.Sprintf("%s%s (pid %d start %s)", lockPrefix, s.worktree.Name, os.Getpid(), procStart())
	_, _ = s.worktree.git("worktree", "lock", "--reason", reason, s.worktree.Path) // someone else's lock stays
	return os.Setenv("PWD", s.worktree.Path)
}

const lockPrefix = "claude session "

func (w *worktree) git(args ...string) (string, error) {
	return output("git", append([]string{"-C", w.OriginalCWD}, args...)...)
}

// unlock lifts a lock of Claude Code's, and no other.
func (w *worktree) unlock() {
	list, err := w.git("worktree", "list", "--porcelain")
	must(err)
	if strings.Contains(list, "locked "+lockPrefix+w.Name+" (") {
		_, err := w.git("worktree", "unlock", w.Path)
		must(err)
	}
}

func (w *worktree) uncommitted() int {
	status, err := w.git("-C", w.Path, "status", "--porcelain")
	must(err)
	return len(strings.FieldsFunc(status, func(r rune) bool { return r == '\n' }))
}

// leaveWorktree returns to the repository. Removing takes ignored files and the branch too.
func (s *session) leaveWorktree(remove bool) {
	w := s.worktree
	s.worktree = nil
	must(os.Chdir(w.OriginalCWD))
	s.log.note(entry{Type: "worktree-state", WorktreeSession: []byte("null")})
	w.unlock()
	if !remove {
		return
	}
	if _, err := w.git("worktree", "remove", "--force", w.Path); err == nil {
		_, err = w.git("branch", "-D", w.Branch)
		must(err)
	}
}
