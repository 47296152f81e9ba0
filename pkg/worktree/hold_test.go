package worktree

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/proctree"
)

var (
	first  = Holder{ID: "aaaa", Resume: "claude --resume aaaa", Card: "# First card"}
	second = Holder{ID: "bbbb", Resume: "claude --resume bbbb", Card: "# Second card"}
)

func sync(t *testing.T, root string, holders ...Holder) []string {
	t.Helper()
	notes, err := Sync(t.Context(), root, holders)
	must(t, err)
	return notes
}

func TestTwoSessionsHoldAWorktreeUntilBothHaveLeft(t *testing.T) {
	repo := newRepo(t)
	root := newLinked(t, repo, "feat")
	rules := read(t, repo, ".git/info/exclude")
	for _, holders := range [][]Holder{{first}, {first}, {first, second}, {second}} {
		if notes := sync(t, root, holders...); notes != nil {
			t.Fatalf("notes = %q", notes)
		}
		if _, err := trySh(t, repo, "git worktree remove --force ../feat"); !said(err, "reaper:") {
			t.Fatalf("git worktree remove: %v", err)
		}
		if status := sh(t, root, "git status --porcelain"); status != "" {
			t.Errorf("git sees %s", status)
		}
		text, last := read(t, root, noticeName), holders[len(holders)-1]
		if strings.Count(text, "--resume") != len(holders) || !strings.Contains(text, last.Resume) || !strings.Contains(text, last.Card) {
			t.Errorf("notice for %v:\n%s", holders, text)
		}
	}
	sync(t, root)
	sync(t, root)
	if exists(root, noticeName) || read(t, repo, ".git/info/exclude") != rules {
		t.Error("the notice or its rule is left")
	}
	sh(t, repo, "git worktree remove ../feat")
	sync(t, root)
}

func TestNoticeStaysHiddenWhileAnotherTreeHasOne(t *testing.T) {
	repo := newRepo(t)
	root := newLinked(t, repo, "feat")
	write(t, repo, ".git/info/exclude", "*.log")
	write(t, repo, "a.log", "")
	if notes := sync(t, repo, first); notes != nil || exists(repo, ".git/locked") || !exists(repo, noticeName) {
		t.Errorf("notes of the main tree = %q", notes)
	}
	sync(t, root, second)
	sync(t, root)
	if status := sh(t, repo, "git status --porcelain"); status != "" {
		t.Errorf("git sees %s", status)
	}
}

func TestOtherLocks(t *testing.T) {
	self, err := proctree.Lookup(os.Getpid())
	must(t, err)
	claude := func(pid int, start uint64) string {
		return fmt.Sprintf("claude session feat (pid %d start %d)", pid, start)
	}
	const lock = ".git/worktrees/feat/locked"
	for reason, replaced := range map[string]bool{
		"":                             false,
		"on a USB disk":                false,
		"claude-park: parked":          false,
		claude(self.PID, self.Start):   false,
		claude(self.PID, self.Start+1): runtime.GOOS == "linux",
		claude(deadPID(t), 1):          true,
		fmt.Sprintf("claude agent a (pid %d)", deadPID(t)): true,
	} {
		repo := newRepo(t)
		root := newLinked(t, repo, "feat")
		sh(t, repo, "git worktree lock --reason '"+reason+"' ../feat")
		if notes := sync(t, root, first); strings.HasPrefix(read(t, repo, lock), lockPrefix) != replaced || (notes == nil) != replaced {
			t.Errorf("%q: notes = %+v", reason, notes)
		}
		sync(t, root)
		if exists(repo, lock) == replaced || !replaced && strings.TrimSpace(read(t, repo, lock)) != reason {
			t.Errorf("%q: wrong lock after the release", reason)
		}
	}
}

func TestOtherNoticesAreNeverTouched(t *testing.T) {
	// Each script starts with a notice of ours in place.
	for name, script := range map[string]string{
		"the user's":           "echo mine >PARKED.md",
		"claude-park's":        "echo '<!-- claude-park marker -->' >PARKED.md",
		"ours, with notes":     "echo 'ask about the index' >>PARKED.md",
		"ours, but committed":  "git add -f PARKED.md && git commit -qm notice",
		"tracked and deleted":  "git add -f PARKED.md && git commit -qm notice && rm PARKED.md",
		"a symlink to ours":    "mv PARKED.md ../notice && ln -s ../notice PARKED.md",
		"a dangling symlink":   "rm PARKED.md && ln -s ../nothing PARKED.md",
		"a directory":          "rm PARKED.md && mkdir PARKED.md",
		"one git would commit": "rm PARKED.md && echo '!*.md' >.gitignore",
	} {
		t.Run(name, func(t *testing.T) {
			repo := newRepo(t)
			sync(t, repo, first)
			sh(t, repo, script)
			const look = "ls -dlis PARKED.md; cat PARKED.md; ls ..; true"
			before := sh(t, repo, look)
			if notes := sync(t, repo, second); len(notes) != 1 {
				t.Errorf("notes = %q", notes)
			}
			sync(t, repo)
			if after := sh(t, repo, look); after != before {
				t.Errorf("before:\n%s\nafter:\n%s", before, after)
			}
		})
	}
}

func TestAFormerRootDoesNotStandForTheTreeAroundIt(t *testing.T) {
	repo := newRepo(t)
	write(t, repo, "was-a-worktree/file", "")
	former := filepath.Join(repo, "was-a-worktree")
	sync(t, repo, first)
	sync(t, former)
	if !exists(repo, noticeName) {
		t.Error("the outer tree was released")
	}
	if _, err := Sync(t.Context(), former, []Holder{second}); err == nil {
		t.Error("holding gave no error")
	}
	if _, err := Clean(t.Context(), former, rebuildable); err == nil {
		t.Error("cleaning gave no error")
	}
}
