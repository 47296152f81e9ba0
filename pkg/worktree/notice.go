package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/reaper/reaper/internal/bounded"
	"github.com/reaper/reaper/internal/plain"
)

const (
	noticeName = "PARKED.md"
	// Cards quote prompts, which hold secrets.
	noticeMode   = 0o600
	excludeEntry = "# added by reaper while a session is parked\n/" + noticeName + "\n"
)

func (t tree) postNotice(ctx context.Context, holders []Holder, note func(string)) error {
	path := filepath.Join(t.root, noticeName)
	tracked, err := t.tracks(ctx, noticeName)
	if err != nil {
		return err
	}
	_, err = os.Lstat(path)
	exists := err == nil
	if tracked || exists && !isOurNotice(path) {
		note("the worktree has a " + noticeName + " of its own, which is left as it is")
		return nil
	}
	hidden, err := t.hideNotice(ctx)
	if err != nil {
		return fmt.Errorf("hiding %s from git: %w", noticeName, err)
	}
	if !hidden {
		note("no " + noticeName + " is left, since a .gitignore rule would let it be committed")
		return t.removeNotice(ctx)
	}
	if exists {
		return renameio.WriteFile(path, []byte(notice(holders)), noticeMode)
	}
	return create(path, notice(holders), noticeMode)
}

func (t tree) removeNotice(ctx context.Context) error {
	if path := filepath.Join(t.root, noticeName); isOurNotice(path) {
		if tracked, err := t.tracks(ctx, noticeName); err != nil || tracked {
			return errors.Join(err, t.unhideNotice(ctx))
		}
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return t.unhideNotice(ctx)
}

func notice(holders []Holder) string {
	var body strings.Builder
	body.WriteString("**Work is parked here.** This file goes when it is resumed or dropped, unless you edit it.\n")
	for _, h := range holders {
		// An indented block would add spaces to a newline in a word.
		command, fence := plain.Command(h.Resume), "```"
		for strings.Contains(command, fence) {
			fence += "`"
		}
		fmt.Fprintf(&body, "\n---\n\nResume with `reaper resume %s`, or:\n\n%s\n%s\n%[2]s\n\n%[4]s\n", h.ID, fence, command, plain.Text(strings.TrimSpace(h.Card)))
	}
	return seal(body.String()) + "\n" + body.String()
}

// seal is a notice's first line. It holds a digest of the rest, so that a notice
// in which someone has made notes becomes theirs.
func seal(body string) string {
	digest := sha256.Sum256([]byte(body))
	return fmt.Sprintf("<!-- reaper notice %x -->", digest[:8])
}

func isOurNotice(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	content, err := bounded.ReadFile(path, bounded.Small)
	first, body, _ := strings.Cut(string(content), "\n")
	return err == nil && first == seal(body)
}

// tracks reports whether the index holds path or anything below it. Case is
// ignored, as some file systems ignore it.
func (t tree) tracks(ctx context.Context, path string) (bool, error) {
	out, err := git(ctx, t.root, "ls-files", "-z", "--cached", "--", ":(literal,icase)"+path)
	return out != "", err
}

func (t tree) excludeFile() string {
	path := filepath.Join(t.commonDir, "info", "exclude")
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// hideNotice reports whether git now ignores the notice.
func (t tree) hideNotice(ctx context.Context) (bool, error) {
	err := t.editExclude(func(rules string) string {
		if strings.Contains(rules, excludeEntry) {
			return rules
		}
		if rules != "" && !strings.HasSuffix(rules, "\n") {
			rules += "\n"
		}
		return rules + excludeEntry
	})
	if err != nil {
		return false, err
	}
	return gitAgrees(ctx, t.root, "check-ignore", "--quiet", noticeName)
}

// unhideNotice takes the rule out again once no tree of the repository needs
// it, since they share it and it would hide a file that someone writes later.
func (t tree) unhideNotice(ctx context.Context) error {
	trees, err := git(ctx, t.root, "worktree", "list", "--porcelain")
	if err != nil {
		return err
	}
	for line := range strings.SplitSeq(trees, "\n") {
		if root, ok := strings.CutPrefix(line, "worktree "); ok && isOurNotice(filepath.Join(root, noticeName)) {
			return nil
		}
	}
	return t.editExclude(func(rules string) string { return strings.ReplaceAll(rules, excludeEntry, "") })
}

func (t tree) editExclude(edit func(rules string) string) error {
	path := t.excludeFile()
	before, err := bounded.ReadFile(path, bounded.Small)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	after := edit(string(before))
	if after == string(before) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(after), 0o644)
}
