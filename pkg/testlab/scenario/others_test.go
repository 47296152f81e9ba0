package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// tour takes one session of Codex or opencode through what reaper does.
// They are slow to start, so each step goes on from where the last one ended.
type tour struct {
	*lab.Other
	t    *testing.T
	l    *lab.Lab
	name string
}

func newTour(t *testing.T, name string) *tour {
	t.Helper()
	t.Parallel()
	l := lab.NewWithOthers(t)
	l.Set("agents."+name+".cpu_quiet", "600s")
	l.Set("survey.every", "1s")
	l.Set("metrics.listen", "127.0.0.1:0")
	l.Set("pressure.budget", "64GiB")
	return &tour{t: t, l: l, name: name}
}

func TestRealCodexIsSpared(t *testing.T) {
	o := newTour(t, "codex")
	o.Other = o.l.Other("codex", "--no-daemon")
	o.isOnlyCountedUntilOptedIn()
	o.passesTheDoctor("codex rollout")
	o.keepsItsDraft()
	o.keepsItsApproval("Would you like to run", "busy")

	o.Send(mockapi.StartServer)
	o.WaitFor("1 background terminal running")
	o.l.ParkNow("--idle", "0").WantSkipped(o.Agent, "child")
	o.Submit("/stop")
	o.waitUntilParkable()

	o.Send(mockapi.Delegate)
	o.WantSent(mockapi.WriteEssay)
	o.isLeftOnlyFor("background")
}

func TestRealCodexComesBack(t *testing.T) {
	o := newTour(t, "codex")
	o.Other = o.l.Other("codex", "--no-daemon")
	o.finishes("exec_command", `{"cmd":"echo hi >made"}`)
	o.comesBackEveryWay(func() (undo func()) { return func() {} })

	t.Log("resumed where its folder has gone")
	o.park()
	moved := o.l.Dir + "-moved"
	mustDo(t, os.Rename(o.l.Dir, moved))
	config := filepath.Join(o.l.Home, ".codex", "config.toml")
	trusted, err := os.ReadFile(config)
	mustDo(t, err)
	o.l.WriteFile(config, strings.ReplaceAll(string(trusted), o.l.Dir, moved))
	o.MoveTo(o.l.Open(lab.Window{Dir: o.l.Home}))
	o.Run("reaper resume --dir " + moved + " " + o.Agent.SessionID + " it has moved")
	o.WaitStarted()
	o.WantHistory("it has moved")
	o.waitUntilParkable()
	if dir := o.l.List().Of(o.Agent).Dir; dir != moved {
		t.Errorf("it is listed in %s", dir)
	}
}

func TestRealCodexLeavesWithItsConversationSaved(t *testing.T) {
	o := newTour(t, "codex")
	o.l.Set("agents.codex.park", true)
	o.l.WriteFile(".codex/prompts/quit.md", "Say goodbye.")
	o.l.WriteFile(".codex/skills/quit/SKILL.md", "---\nname: quit\ndescription: Say goodbye.\n---\n")
	o.Other = o.l.Other("codex", "--no-daemon", "-c", `tui.status_line=["model","git-branch"]`)
	o.Resize(50, 24)
	o.park()

	o.Resize(100, 30)
	o.Keys("Enter")
	o.WantResumed()
	rollouts, err := filepath.Glob(filepath.Join(o.l.Home, ".codex/sessions/*/*/*/*"+o.Agent.SessionID+".jsonl"))
	if len(rollouts) != 1 {
		t.Fatalf("the rollouts are %v (%v)", rollouts, err)
	}
	o.isUnsavedWithout(rollouts[0], "unreadable")
}

// isUnsavedWithout makes the conversation's file read-only, and then deletes it.
func (o *tour) isUnsavedWithout(path string, alsoWhenDeleted ...string) {
	o.t.Helper()
	o.waitUntilParkable()
	if err := os.Chmod(path, 0o400); err != nil {
		o.t.Fatal(err)
	}
	o.isLeftOnlyFor("unsaved")
	if err := os.Remove(path); err != nil {
		o.t.Fatal(err)
	}
	o.Send("one more turn")
	o.isLeftOnlyFor(append([]string{"unsaved"}, alsoWhenDeleted...)...)
}

// finishes has the model call a tool, and waits for the end of that turn.
func (o *tour) finishes(tool, input string) {
	o.t.Helper()
	o.Send(mockapi.Tool(tool, input))
	o.WaitFor("Done.")
}

func TestRealOpencodeIsSpared(t *testing.T) {
	o := newTour(t, "opencode")
	const settings = "{\n  // mine\n  \"theme\": \"system\"\n}\n"
	path := o.l.WriteFile(".config/opencode/tui.jsonc", settings)
	o.l.Reaper("plugin", "install", "opencode").WantCode(0)

	o.Other = o.l.Other("opencode")
	o.isOnlyCountedUntilOptedIn()
	o.passesTheDoctor("opencode plugin report")
	o.keepsItsDraft()
	o.keepsItsApproval("Permission required", "dialog")

	o.Send(mockapi.WriteEssay)
	o.isLeftOnlyFor("busy")
	o.Submit("/new")
	o.WaitFor("Ask anything")
	o.Send("something else")
	o.isLeftOnlyFor("background")

	o.l.Reaper("plugin", "remove", "opencode").WantCode(0)
	if after, err := os.ReadFile(path); string(after) != settings {
		t.Errorf("the user's settings are now %q (%v)", after, err)
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(path), "reaper.js")); err == nil {
		t.Error("the plugin is still there")
	}
}

// A start of opencode takes ten times the CPU of any other agent's, so this one session shows all that it can.
func TestRealOpencodeComesBackWithItsConversationSaved(t *testing.T) {
	o := newTour(t, "opencode")
	o.l.WriteFile(".config/opencode/command/exit.md", "Say goodbye.")
	o.l.Reaper("plugin", "install", "opencode").WantCode(0)
	o.Other = o.l.Other("opencode")
	o.finishes("write", `{"filePath":"made","content":"hi"}`)
	o.comesBackEveryWay(func() (undo func()) {
		t.Log("Enter is to make a new line, so it must be left by signal")
		keys := o.l.WriteFile(filepath.Join(o.l.Dir, "tui.json"), `{"keybinds":{"input_submit":"f9","input_newline":"return"}}`)
		return func() { mustDo(t, os.Remove(keys)) }
	})
	o.isUnsavedWithout(filepath.Join(o.l.Home, ".local/share/opencode/opencode.db"))
}

func TestRealOpencodeWithoutThePlugin(t *testing.T) {
	o := newTour(t, "opencode")
	o.l.Set("agents.opencode.park", true)
	o.Other = o.l.Other("opencode")
	o.isUnsupported("reaper plugin install opencode")
	o.isCounted(1)
	if said := o.l.Reaper("doctor").Stdout; !strings.Contains(strings.Join(strings.Fields(said), " "), "reaper plugin install opencode") {
		t.Errorf("doctor says:\n%s", said)
	}
}

func TestRealCodexOnItsDaemon(t *testing.T) {
	o := newTour(t, "codex")
	o.l.Set("agents.codex.park", true)
	o.Other = o.l.Other("codex")
	second := o.l.Shell(lab.Bash)
	second.Run("codex")
	second.WaitFor("for shortcuts")
	o.isUnsupported("codex --no-daemon")
	o.isCounted(3)

	// The daemon is a child of the first terminal, and outlives it.
	sessions := o.l.List().Sessions
	at := slices.IndexFunc(sessions, func(s lab.Listed) bool { return strings.Contains(s.Title, "daemon") })
	if at < 0 || sessions[at].Pane != "" || !slices.Contains(o.Agent.Children(), sessions[at].PID) {
		t.Fatalf("the daemon is not listed on its own: %+v", sessions)
	}
	daemon := sessions[at].PID
	o.l.ParkNow("--only", fmt.Sprint(daemon)).WantCode(1)
	o.Submit("/quit")
	o.Agent.WaitExit()
	o.l.ParkNow("--idle", "0").WantCode(0)

	// It is now under no tmux server, and known by the one that it was started under.
	sessions = slices.DeleteFunc(o.l.List().Sessions, func(s lab.Listed) bool { return s.PID != daemon })
	if len(sessions) != 1 || sessions[0].MemoryBytes == 0 {
		t.Errorf("without its first terminal, the daemon is listed as %+v", sessions)
	}
}

func (o *tour) isUnsupported(advice string) {
	o.t.Helper()
	s := o.l.ParkNow("--idle", "0").WantSkipped(o.Agent, "unsupported")
	if !strings.Contains(fmt.Sprint(s.Skip), advice) {
		o.t.Errorf("the reasons %v do not mention %q", s.Skip, advice)
	}
}

// isCounted wants so many unsupported sessions in the list, the budget and the metrics.
func (o *tour) isCounted(sessions int) {
	o.t.Helper()
	o.l.Until("the budget to agree with the list", func() bool {
		var total int64
		list := o.l.List().Sessions
		for _, s := range list {
			total += s.MemoryBytes
		}
		// Memory moves a little between two readings.
		used := o.l.Status().Scopes[0].UsedBytes
		return len(list) == sessions && total > 10<<20 && max(used-total, total-used) < total/20
	})
	daemon := o.l.Daemon()
	want := fmt.Sprintf("reaper_sessions{agent=%q,verdict=\"unsupported\"} %d\n", o.name, sessions)
	o.l.Until(want, func() bool { return strings.Contains(daemon.Exposition(), want) })
	daemon.Stop().WantCode(0)
}

func (o *tour) isOnlyCountedUntilOptedIn() {
	o.t.Helper()
	o.isUnsupported("park = true")
	o.isCounted(1)
	o.l.Set("agents."+o.name+".park", true)
	o.waitUntilParkable()
	if s := o.l.List().Of(o.Agent); s.Agent != o.name || s.ID != o.Agent.SessionID || s.Dir != o.l.Dir {
		o.t.Errorf("session %s is listed as %+v", o.Agent.SessionID, s)
	}
}

func (o *tour) passesTheDoctor(check string) {
	o.t.Helper()
	said := o.l.Reaper("doctor", "--session", o.Agent.SessionID).WantCode(0).Stdout
	if !strings.Contains(said, check) || !strings.Contains(said, "input box found") {
		o.t.Errorf("doctor says:\n%s", said)
	}
}

// waitForReasons waits until these, and no others, keep the session from being parked.
func (o *tour) waitForReasons(codes ...string) {
	o.t.Helper()
	var last string
	o.Until(fmt.Sprint("the reasons to be ", codes), func() bool {
		var now []string
		skips := o.l.List("--idle", "0").Of(o.Agent).Skip
		for _, skip := range skips {
			if skip.Code != "first-sight" { // CPU is not sampled for a session that is ruled out anyway
				now = append(now, skip.Code)
			}
		}
		if text := fmt.Sprint(skips); text != last {
			last = text
			o.t.Log("reasons:", text)
		}
		return slices.Equal(slices.Compact(now), codes)
	})
}

func (o *tour) waitUntilParkable() {
	o.t.Helper()
	o.waitForReasons()
}

func (o *tour) isLeftOnlyFor(codes ...string) {
	o.t.Helper()
	o.waitForReasons(codes...)
	o.l.ParkNow("--idle", "0").WantSkipped(o.Agent, codes[0])
}

func (o *tour) keepsItsDraft() {
	o.t.Helper()
	// It is typed behind reaper's exit command, which then has to be erased.
	o.waitUntilParkable()
	atOnce(o.l, "pasted", o.Agent, func(lab.Step) { typeAndSee(o.Agent, lab.DraftText) })
	o.l.ParkNow("--idle", "0").WantSkipped(o.Agent, "draft")
	o.Until("the exit command to go", func() bool { return !o.Holds("it" + lab.DraftText) })
	o.isLeftOnlyFor("draft")
	if !o.Holds(lab.DraftText) {
		o.t.Fatalf("the draft is gone:\n%s", o.Screen())
	}
	o.Keys("Enter")
	o.WantSent(lab.DraftText)
	o.waitUntilParkable()
}

func (o *tour) keepsItsApproval(question, code string) {
	o.t.Helper()
	o.Send(mockapi.NeedPermission)
	o.WaitFor(question)
	o.l.ParkNow("--idle", "0").WantSkipped(o.Agent, code)
	if !strings.Contains(o.Screen(), question) {
		o.t.Fatalf("the question is gone:\n%s", o.Screen())
	}
	o.Keys("Escape")
	o.waitUntilParkable()
	if _, err := os.Stat(filepath.Join(o.l.Dir, "marker")); err == nil {
		o.t.Error("the command was approved")
	}
}

func (o *tour) park() {
	o.t.Helper()
	o.waitUntilParkable()
	turns := len(o.l.API.Requests(mockapi.Turn))
	o.l.ParkNow("--idle", "0").WantParked(o.Agent)
	o.wantTurns(turns)
}

func (o *tour) wantTurns(turns int) {
	o.t.Helper()
	if len(o.l.API.Requests(mockapi.Turn)) != turns {
		o.t.Error("parking called the model")
	}
}

// comesBackEveryWay has change in force for two of its parks: one of a process that
// started before it, and one of a process that started after.
func (o *tour) comesBackEveryWay(change func() (undo func())) {
	o.t.Helper()
	id := o.Agent.SessionID
	o.l.Set("agents."+o.name+".park", true)
	inherited := o.Agent.Inherited()

	o.t.Log("parked by its own idle time, and resumed with a reply")
	o.l.Set("agents."+o.name+".idle", "1s")
	turns := len(o.l.API.Requests(mockapi.Turn))
	daemon := o.l.Daemon()
	if record := o.Agent.WaitRecord("parked"); record.Trigger != "schedule" || record.FreedBytes < 10<<20 {
		o.t.Errorf("the record is %+v", record)
	}
	o.wantTurns(turns)
	daemon.Stop().WantCode(0)
	o.l.Set("agents."+o.name+".idle", "off")
	o.Agent.WaitParked()
	for _, text := range []string{"last screen before reaper parked", mockapi.Summary, "press Enter to resume"} {
		o.WaitFor(text)
	}
	o.isOnTheShelf()
	o.Type("and a reply\r")
	o.WaitStarted()
	o.WantHistory("and a reply")
	if diff := cmp.Diff(inherited.Env, o.Agent.Inherited().Env); diff != "" {
		o.t.Errorf("its variables differ (-before +after):\n%s", diff)
	}

	// A process's first turn is slow, so the last one proves the history for the next three.
	o.t.Log("given a new window, and woken there")
	undo := change()
	o.park()
	o.Kill()
	o.l.Reaper("restore").WantCode(0)
	o.MoveTo(o.l.Pane(o.Agent.WaitRecord("parked").Pane))
	o.l.Reaper("wake", id).WantCode(0)
	o.WaitStarted()

	o.t.Log("resumed in another terminal")
	o.park()
	undo()
	o.MoveTo(o.l.Open(lab.Window{Dir: o.l.Home}))
	o.Run("reaper resume " + id)
	o.WaitStarted()
	o.l.Reaper("resume", id).WantCode(1)

	o.t.Log("woken by a message that the box shows only as a label")
	o.park()
	message := "the log says 👍🏽:" + strings.Repeat("\nall is well, and nothing more", 50)
	o.l.Reaper("send", "--timeout", o.l.Timeout.String(), id, message).WantCode(0)
	o.WaitStarted()
	o.WantHistory(message)
}

func (o *tour) isOnTheShelf() {
	o.t.Helper()
	if list := o.l.Reaper("parked").WantCode(0).Stdout; !strings.Contains(list, mockapi.Title) {
		o.t.Errorf("the shelf is:\n%s", list)
	}
	card := o.l.Reaper("show", o.Agent.SessionID).WantCode(0).Stdout
	if !strings.Contains(card, mockapi.Summarise) {
		o.t.Errorf("the card is:\n%s", card)
	}
}
