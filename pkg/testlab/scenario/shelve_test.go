package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// shelfLab is a lab whose small model writes cards, and which counts the model's calls.
type shelfLab struct {
	*lab.Lab
	t              *testing.T
	turns, oneShot int
}

func newShelfLab(t *testing.T) *shelfLab {
	t.Helper()
	l := &shelfLab{Lab: newLab(t), t: t}
	l.answerCards("Half done")
	for _, name := range []string{"park", "parked"} {
		if err := os.Symlink("reaper", filepath.Join(l.Bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	return l
}

func cardWithStatus(status string) string {
	return "Title: Retry failed webhooks\nPhase: build\nStatus: " + status +
		"\n\n## Goal\nNo webhook is lost.\n\n## Next steps\n- Cap the backoff\n"
}

func (l *shelfLab) answerCards(status string) {
	l.API.AnswerOneShots(mockapi.Say(cardWithStatus(status)))
}

// newCalls returns the turns and the claude -p calls since it was last called.
func (l *shelfLab) newCalls() (turns, oneShots []mockapi.Request) {
	turns, oneShots = l.API.Requests(mockapi.Turn)[l.turns:], l.API.Requests(mockapi.OneShot)[l.oneShot:]
	l.turns, l.oneShot = l.turns+len(turns), l.oneShot+len(oneShots)
	return turns, oneShots
}

// wantCalls checks the number of each kind of new call, and returns the last call.
func (l *shelfLab) wantCalls(step string, wantTurns, wantOneShots int) (last mockapi.Request) {
	l.t.Helper()
	turns, oneShots := l.newCalls()
	if len(turns) != wantTurns || len(oneShots) != wantOneShots {
		l.t.Fatalf("%s: %d turns and %d one-shot calls, want %d and %d", step, len(turns), len(oneShots), wantTurns, wantOneShots)
	}
	if calls := slices.Concat(turns, oneShots); len(calls) > 0 {
		last = calls[len(calls)-1]
	}
	return last
}

type shelfEntry struct {
	lab.Record
	Version string    `json:"agent_version"`
	Card    card.Card `json:"card"`
}

func (l *shelfLab) show(id string) shelfEntry {
	l.t.Helper()
	return lab.Decode[shelfEntry](l.Reaper("show", "--json", id).WantCode(0))
}

// waitState reads the record alone, so that the waiting does not itself notice a resume.
func (l *shelfLab) waitState(id, state string) {
	l.t.Helper()
	l.Until("the session to be "+state, func() bool {
		record, _ := os.ReadFile(filepath.Join(l.StateDir, "sessions", id, "record.json"))
		_, rest, _ := strings.Cut(string(record), `"state":`)
		return strings.HasPrefix(rest, `"`+state+`"`)
	})
}

func (l *shelfLab) wantText(what, text string, parts ...string) {
	l.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			l.t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func (l *shelfLab) exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}

func (l *shelfLab) notice(tree string) string {
	text, _ := os.ReadFile(filepath.Join(tree, "PARKED.md")) // none is ""
	return string(text)
}

// wantHeld checks both the lock and the notice of a linked worktree, the lab's only one.
func (l *shelfLab) wantHeld(tree string, want bool) {
	l.t.Helper()
	locked := strings.Contains(l.Git(l.Dir, "worktree", "list", "--porcelain"), "locked reaper:")
	if noticed := l.notice(tree) != ""; locked != want || noticed != want {
		l.t.Fatalf("locked is %v and PARKED.md is %v; want both %v", locked, noticed, want)
	}
}

func (l *shelfLab) installModules(tree string) {
	l.WriteFile(filepath.Join(tree, "node_modules/.package-lock.json"), "{}")
	l.WriteFile(filepath.Join(tree, "node_modules/left-pad/index.js"), strings.Repeat("x", 1<<20))
}

// resumeIn runs reaper resume in a new window, which becomes the agent's pane.
func (l *shelfLab) resumeIn(a *lab.Agent, args ...string) {
	l.t.Helper()
	a.Pane = l.Open(lab.Window{Dir: l.Home})
	a.Run(lab.Quote(append([]string{"reaper", "resume"}, args...)...))
}

// shelveSelf has the session shelve itself. The stand-in has no shell mode, so it is shelved by name.
func (l *shelfLab) shelveSelf(a *lab.Agent, command string) {
	l.t.Helper()
	if lab.Real() {
		a.Submit("!" + command)
	} else {
		l.Run("sh", "-c", command+" "+a.SessionID).WantCode(0)
	}
	a.WaitExit()
	l.WaitReapers()
}

func TestShelveForWeeksAndComeBack(t *testing.T) {
	l := newShelfLab(t)
	tree := l.Worktree("webhooks")
	l.installModules(tree)
	l.WriteFile(filepath.Join(tree, "retry.go"), "package retry\n")
	l.Script("gh", `echo '{"number":42,"title":"Retry","url":"https://example.com/42","state":"OPEN"}'`)
	a := l.Claude(lab.Launch{Dir: tree, Flags: []string{"--effort", "low"}})
	id, transcript := a.SessionID, a.Transcript()
	client := a.Attach()
	if !lab.Real() {
		l.Pane("%0").Select() // from outside, a session on screen is left alone
	}
	l.wantCalls("talking", 1, 0)

	l.shelveSelf(a, "reaper park")
	asked := l.wantCalls("shelving", 0, 1)
	if !strings.Contains(asked.Model, "haiku") || len(asked.Tools) > 0 || asked.Count(mockapi.Summary) != 1 || asked.Session == id {
		t.Errorf("the card was asked for with %+v", asked)
	}
	entry := l.show(id)
	git := entry.Card.Git
	if entry.State != "closed" || a.Exists() || entry.Version == "" || entry.Card.LastPrompt != mockapi.Summarise ||
		git.Branch != "webhooks" || git.Dirty != 1 || git.PullRequest == nil || entry.Card.Preview.Status != "Half done" {
		t.Errorf("shelved as %+v", entry)
	}
	if lab.Real() {
		l.wantText("tmux's messages", l.Tmux("show-messages"), "message: reaper: ", "of disk")
	}
	client.Detach()
	l.wantText("git's refusal", l.Run("git", "-C", l.Dir, "worktree", "remove", "--force", tree).WantCode(128).Stderr, "reaper:")
	l.wantText("PARKED.md", l.notice(tree), "--effort low --resume "+id, "Cap the backoff")
	if status := l.Git(tree, "status", "--porcelain"); status != "?? retry.go" || l.exists(tree, "node_modules") {
		t.Errorf("node_modules is left, or git status is wrong:\n%s", status)
	}

	if err := os.Remove(transcript); err != nil {
		t.Fatal(err)
	}
	l.resumeIn(a, "webhooks")
	if sent := a.WantResumed(); sent.Effort != "low" {
		t.Errorf("resumed at %s effort", sent.Effort)
	}
	l.wantCalls("resuming and asking once", 1, 0)
	l.wantText("the pane", a.History(), "node_modules")
	l.waitState(id, "resumed")
	l.wantHeld(tree, false)
	l.wantText("a second resume", l.Reaper("resume", id).WantCode(1).Stderr, "already running")

	l.answerCards("Nearly there")
	l.shelveSelf(a, "park")
	asked = l.wantCalls("shelving after a new turn", 0, 1)
	if asked.Count("Half done") != 1 || asked.Count("still there?") != 1 || asked.Count(mockapi.Summary) != 0 {
		t.Errorf("want the old card and the new turn alone, got %+v", asked.Messages)
	}
	l.wantHeld(tree, true)

	l.resumeIn(a, id[:8])
	a = l.AgentIn(a.Pane)
	l.waitState(id, "resumed")
	l.shelveSelf(a, "park")
	l.wantCalls("resuming and shelving with no new turn", 0, 0)
	if summary := l.show(id).Card.Summary; summary.Stale {
		t.Errorf("the card is %+v", summary)
	}

	l.resumeIn(a, "--fresh", id)
	fresh := l.AgentIn(a.Pane)
	l.Until("the opening prompt", func() bool { return len(fresh.Requests()) > 0 })
	opened := l.wantCalls("starting afresh", 1, 0)
	if fresh.SessionID == id || opened.Effort != "low" || opened.Count("Nearly there") != 1 || opened.Count("node_modules") == 0 {
		t.Errorf("started afresh with %+v", opened.Messages)
	}
	l.waitState(id, "resumed")
	l.wantHeld(tree, false)
}

func TestShelveRefusesToLoseWork(t *testing.T) {
	t.Parallel()
	for state, reason := range map[lab.State]string{
		lab.BackgroundShell: "background:", lab.BackgroundAgent: "background:", lab.Cron: "scheduled:", lab.HiddenCron: "/clear",
	} {
		t.Run(string(state), func(t *testing.T) {
			l := newShelfLab(t)
			a := l.Claude(lab.Launch{State: state})
			children := a.Children()
			refusal := l.Reaper("park", a.SessionID).WantCode(1).Stderr
			l.wantText("the refusal", refusal, reason, "--force")
			if strings.Contains(refusal, "first-sight") || !a.Alive() || l.notice(l.Dir) != "" {
				t.Fatalf("a refusal was muddled, or changed something:\n%s", refusal)
			}
			if lab.Real() {
				a.Submit("!park")
				a.WaitFor("was not parked")
				a.Until("the model's answer to the refusal", func() bool {
					_, after, _ := strings.Cut(a.Screen(), "was not parked")
					return strings.Contains(after, "Noted.") && !strings.Contains(after, "esc to interrupt ·")
				})
				l.wantText("the screen", a.Screen(), reason)
			}

			l.shelveSelf(a, "park --force --no-summary")
			l.waitState(a.SessionID, "closed")
			if slices.ContainsFunc(children, lab.Alive) {
				t.Error("its work outlived it")
			}
		})
	}
}

func TestShelveNeverGivesUpADraft(t *testing.T) {
	l := newShelfLab(t)
	a := l.Claude(lab.Launch{State: lab.Draft})
	refusal := l.Reaper("park", "--force", a.SessionID).WantCode(1).Stderr
	if text, _ := a.Box(); text != lab.DraftText || !strings.Contains(refusal, "draft:") || strings.Contains(refusal, "--force") {
		t.Errorf("the box holds %q after:\n%s", text, refusal)
	}
	l.wantText("park outside any session", l.Reaper("park").WantCode(1).Stderr, "tmux_sockets")
	l.Reaper("park", "").WantCode(2)
}

func TestRealShelveOutsideTmux(t *testing.T) {
	l := newShelfLab(t)
	tree := l.Worktree("webhooks")
	l.installModules(tree)
	a := l.ClaudeOutsideTmux(tree)

	a.Submit("!park")
	a.WaitFor("tmux_sockets")
	a.WaitFor("Noted.")
	a.WaitStatus("idle")
	l.newCalls()

	l.Set("survey.tmux_sockets", []string{})
	l.wantText("park by name", l.Reaper("park", a.SessionID).WantCode(1).Stderr, "not-in-tmux", "--force")
	l.shelveSelf(a, "park")
	l.wantCalls("shelving", 0, 1)
	a.WaitFor("--resume " + a.SessionID)
	a.WaitFor("rebuild node_modules")
	l.wantHeld(tree, true)

	l.resumeIn(a, a.SessionID)
	a.WantResumed()
}

func TestRealShelveClosesItsITermTab(t *testing.T) {
	l := newShelfLab(t)
	l.Set("survey.tmux_sockets", []string{})
	l.Script("osascript", `echo "$@" >"$HOME/osascript-args"`)
	a := l.ClaudeOutsideTmux(l.Dir, "TERM_PROGRAM=iTerm.app")
	terminal, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/0", a.PID))
	if err != nil {
		t.Fatal(err)
	}
	l.shelveSelf(a, "park --no-summary")
	l.waitState(a.SessionID, "closed")
	l.wantText("osascript's arguments", l.Run("cat", "osascript-args").Stdout, terminal+"\n")
}

func TestTwoShelvedSessionsShareAWorktree(t *testing.T) {
	l := newShelfLab(t)
	tree := l.Worktree("webhooks")
	l.installModules(tree)
	first := l.Claude(lab.Launch{Dir: tree, Flags: []string{"--name", "retry logic"}})
	second := l.Claude(lab.Launch{Dir: tree, Flags: []string{"--name", "retry logic tests"}})
	l.newCalls()

	l.wantText("an ambiguous name", l.Reaper("park", "retry").WantCode(1).Stderr, first.SessionID, second.SessionID)
	l.wantText("park", l.Reaper("park", "--no-summary", "retry logic").WantCode(0).Stdout, "nothing was removed")
	if !l.exists(tree, "node_modules") {
		t.Fatal("node_modules was removed under a live session")
	}
	l.Reaper("park", "--no-summary", "--no-close", "--no-clean", "tests").WantCode(0)
	if !l.exists(tree, "node_modules") {
		t.Fatal("--no-clean cleaned")
	}
	l.wantText("parking twice", l.Reaper("park", "--no-summary", "--no-close", "tests").WantCode(0).Stdout, "of disk", "node_modules")
	l.wantText("PARKED.md", l.notice(tree), first.SessionID, second.SessionID)
	l.wantCalls("shelving with --no-summary", 0, 0)
	l.wantText("an ambiguous name", l.Reaper("drop", "retry").WantCode(1).Stderr, first.SessionID, second.SessionID)

	// It was the other's park that cleaned, and this one needs the modules too.
	l.resumeIn(first, "retry logic")
	first.WantResumed()
	l.wantText("the pane", first.History(), "node_modules")
	l.waitState(first.SessionID, "resumed")
	l.wantHeld(tree, true)
	if strings.Contains(l.notice(tree), first.SessionID) {
		t.Error("PARKED.md still names the resumed session")
	}

	l.Set("survey.every", "1s")
	l.Daemon()
	second.Resume()
	l.waitState(second.SessionID, "resumed")
	l.wantHeld(tree, false)
}

func TestShelvingAParkedSessionAndDroppingIt(t *testing.T) {
	l := newShelfLab(t)
	tree := l.Worktree("webhooks")
	l.installModules(tree)
	a := l.Claude(lab.Launch{Dir: tree})
	id := a.SessionID
	l.newCalls()

	l.ParkNow("--idle", "0").WantParked(a)
	l.wantHeld(tree, false)
	l.wantText("the free card", l.Run("parked", "show", id).WantCode(0).Stdout, mockapi.Summarise, mockapi.Summary, "app on webhooks")
	l.Reaper("refresh", "--all").WantCode(0)
	l.wantCalls("an ordinary park", 0, 0)
	if !l.exists(tree, "node_modules") {
		t.Fatal("an ordinary park cleaned")
	}

	l.RunWithInput("\ufeff"+strings.ReplaceAll(cardWithStatus("In its own words"), "\n", "\r\n"), "park", "--summary-file", "-", id).WantCode(0)
	l.WaitReapers()
	l.wantCalls("shelving with a summary", 0, 0)
	l.wantHeld(tree, true)
	if a.Exists() || l.exists(tree, "node_modules") {
		t.Error("the pane or node_modules is left")
	}
	l.wantText("show --brief", l.Reaper("show", "--brief", "--color", id).Stdout, "\x1b[1m# Retry failed", "In its own words", "of disk")
	l.wantText("show --screen", l.Reaper("show", "--screen", id).Stdout, mockapi.Summary)
	l.wantText("the list", l.Run("parked").WantCode(0).Stdout, id[:8], "app", "Retry failed webhooks", "build")

	l.Run("parked", "drop", "failed webhooks").WantCode(0)
	l.wantHeld(tree, false)
	l.wantText("the list", l.Run("parked", "list", "--json").Stdout, `"parked": []`)
	l.wantText("the archived card", l.Reaper("show", id).Stdout, "In its own words", "dropped")
	l.Reaper("drop", id).WantCode(1)
}

func TestAFailedCardIsRetried(t *testing.T) {
	l := newShelfLab(t)
	a := l.Claude(lab.Launch{})
	id := a.SessionID
	l.API.AnswerOneShots(mockapi.Error(400))
	l.Reaper("park", "--no-close", id).WantCode(0)
	l.WaitReapers()
	l.wantText("the card", l.Reaper("show", id).Stdout, "Problem: asking the model", mockapi.Summary)
	l.newCalls()

	l.answerCards("First")
	l.Reaper("refresh").WantCode(0)
	l.Reaper("refresh").WantCode(0)
	l.wantCalls("two refreshes", 0, 1)

	a.Resume()
	l.API.AnswerOneShots(mockapi.Say("I would rather not."))
	l.Reaper("park", id).WantCode(0)
	l.WaitReapers()
	l.wantText("the card", l.Reaper("show", id).Stdout, "First", "Stale", "not a card")
	l.newCalls()

	l.answerCards("Second")
	l.Reaper("park", id).WantCode(0)
	l.WaitReapers()
	l.wantCalls("the next park", 0, 1)
	if c := l.show(id).Card; c.Preview.Status != "Second" || c.Summary.Stale || c.Problem != "" {
		t.Errorf("the card is %+v", c)
	}

	l.answerCards("Third")
	l.Reaper("refresh", "--all").WantCode(0)
	if asked := l.wantCalls("refresh --all", 0, 1); asked.Count("still there?") != 0 {
		t.Error("a preview was made from more than the card")
	}
	l.wantText("PARKED.md", l.notice(l.Dir), "Third")
	l.Set("shelf.summary_model", "sonnet")
	l.Reaper("summarize", id).WantCode(0)
	if asked := l.wantCalls("summarize", 0, 1); asked.Count(mockapi.Summary) != 1 || !strings.Contains(asked.Model, "sonnet") {
		t.Errorf("summarize asked %+v", asked)
	}
}

func TestStandinCardOutlivesItsDirectory(t *testing.T) {
	l := newShelfLab(t)
	tree := l.Worktree("webhooks")
	a := l.Claude(lab.Launch{Dir: tree})
	for _, gh := range []string{`echo '{"number":42,"state":"OPEN"}'`, "echo offline >&2; exit 1"} {
		l.Script("gh", gh)
		l.Reaper("park", "--no-summary", a.SessionID).WantCode(0)
	}
	mustDo(t, os.RemoveAll(tree))
	l.Reaper("refresh").WantCode(0)
	l.wantText("the card", l.Reaper("show", a.SessionID).Stdout, "app on webhooks", "#42")
}

func TestAFailedResumeStaysParked(t *testing.T) {
	l := newShelfLab(t)
	tree := l.Worktree("webhooks")
	settings := l.WriteFile("settings.json", "{}")
	a := l.Claude(lab.Launch{Dir: tree, Flags: []string{"--settings", settings}})
	id := a.SessionID
	l.Reaper("park", "--no-summary", id).WantCode(0)

	l.Run("mv", settings, settings+".away").WantCode(0)
	for _, flags := range []string{"", "--fresh"} {
		pane := l.Shell(lab.Bash)
		pane.Run("reaper resume " + flags + " " + id + `; echo "ended with $?"`)
		pane.WaitFor("ended with 1")
		l.WaitReapers()
		l.waitState(id, "closed")
		l.wantHeld(tree, true)
	}
	l.Run("mv", settings+".away", settings).WantCode(0)

	l.Reaper("resume", "--tab", id).WantCode(0)
	a.Pane = l.Pane(l.Tmux("display-message", "-p", "-t", lab.Session+":", "#{pane_id}"))
	a.WantResumed()
	l.waitState(id, "resumed")
	l.wantHeld(tree, false)
	l.wantText("a second tab", l.Reaper("resume", "--tab", id).WantCode(1).Stderr, "already running")
}

func TestStandinResumeFromAParkThatCannotBeFinished(t *testing.T) {
	l := newShelfLab(t)
	a := killAtSteps(l.Lab, lab.Launch{}, []string{"exited"})["exited"]
	l.Set("survey.tmux_sockets", []string{filepath.Join(l.Home, "another.sock")})
	l.resumeIn(a, a.SessionID[:8])
	a.WantResumed()
	l.waitState(a.SessionID, "resumed")
	if state := l.show(a.SessionID).State; state != "resumed" {
		t.Errorf("the session is %s", state)
	}
}

func TestStandinResumesAtOnceStartOneAgent(t *testing.T) {
	l := newShelfLab(t)
	a := l.Claude(lab.Launch{})
	l.Reaper("park", "--no-summary", a.SessionID).WantCode(0)
	// An agent that is slow to start: only reaper knows that it is on its way.
	l.Script("claude", "echo starting; exec sleep 600")

	for _, then := range []string{"drop", "show"} {
		l.resumeIn(a, a.SessionID)
		a.WaitFor("starting")
		l.wantText("a second resume", l.Reaper("resume", a.SessionID).WantCode(1).Stderr, "already running")
		a.Kill()
		l.WaitReapers()
		l.Reaper(then, a.SessionID).WantCode(0) // the second round resumes from the archive
	}
}

func TestStandinArchivesAgeAndParkedSessionsDoNot(t *testing.T) {
	l := newShelfLab(t)
	l.Set("shelf.archive", "1s")
	kept, dropped := l.Claude(lab.Launch{}), l.Claude(lab.Launch{})
	l.ParkNow("--idle", "0").WantParked(kept)
	l.Reaper("drop", dropped.SessionID).WantCode(0)
	l.Until("the archive to be pruned", func() bool {
		l.ParkNow()
		return !l.exists(l.StateDir, "sessions", dropped.SessionID)
	})
	if dropped.Transcript() == "" || dropped.CommandLine() != "" {
		t.Error("the conversation went with the archive, or the command stayed")
	}
	kept.Resume()
}

func TestStandinResumeOpensAnITermTab(t *testing.T) {
	l := newShelfLab(t)
	a := l.Claude(lab.Launch{})
	l.Reaper("park", "--no-summary", a.SessionID).WantCode(0)
	l.Setenv("TERM_PROGRAM", "iTerm.app")

	l.Script("osascript", "echo 'Not authorized to send Apple events' >&2; exit 1")
	l.wantText("the failure", l.Reaper("resume", "--tab", a.SessionID).WantCode(1).Stderr, "Not authorized")
	l.Script("osascript", `printf %s "$2" >"$HOME/tab-command"`)
	l.Reaper("resume", "--tab", a.SessionID).WantCode(0)

	a.Pane = l.Shell(lab.Zsh)
	a.Run(l.Run("cat", "tab-command").Stdout)
	a.WantResumed()
}
