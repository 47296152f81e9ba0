package claude

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
	"github.com/reaper/reaper/pkg/proctree"
)

const captures = "../../../testdata/claude-code"

// capture is a recorded state, with its files laid out under a new home.
type capture struct {
	home   string
	screen agent.Screen
	// input's Tree begins at the first process that Identify took for a session.
	input    agent.Input
	sessions int
}

type captureMeta struct {
	CursorX    int    `json:"cursor_x"`
	CursorY    int    `json:"cursor_y"`
	CursorFlag int    `json:"cursor_flag"`
	Width      int    `json:"pane_width"`
	Height     int    `json:"pane_height"`
	CapturedAt int64  `json:"captured_at_ms"`
	Transcript string `json:"transcript_path"`
	Processes  []struct {
		PID, PPID, PGID, SID, TPGID int
		TTY                         uint64 `json:"tty_nr"`
		StartTime                   uint64
		Comm, Exe, Cwd              string
		Argv, FDs                   []string
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// captured returns one of a capture's files, or "" if it has none.
func captured(tb testing.TB, name, file string) string {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join(captures, name, file))
	if !errors.Is(err, fs.ErrNotExist) {
		check(tb, err)
	}
	return string(data)
}

func load(tb testing.TB, name string) capture {
	tb.Helper()
	home := physical(tb.TempDir())
	rehomed := func(file string) string { return strings.ReplaceAll(captured(tb, name, file), "/home/dev", home) }
	var meta captureMeta
	check(tb, json.Unmarshal([]byte(rehomed("meta.json")), &meta))
	for _, file := range []string{"hooks.json", "m2.json", "s2.json", "mcp.json", "plug/x", "code/app/x", "code/lib dir/x"} {
		agenttest.Write(tb, filepath.Join(home, file), "")
	}
	var entry registration
	if text := rehomed("registry.json"); text != "" {
		check(tb, json.Unmarshal([]byte(text), &entry))
		agenttest.Write(tb, registryPath(defaultHome(home), entry.PID), text)
		check(tb, os.MkdirAll(entry.Cwd, 0o700))
	}
	if text := rehomed("transcript.jsonl"); text != "" {
		agenttest.Write(tb, meta.Transcript, text)
	}
	if _, err := os.Stat(filepath.Join(captures, name, "subagents")); err == nil {
		check(tb, os.CopyFS(subagentsDir(meta.Transcript), os.DirFS(filepath.Join(captures, name, "subagents"))))
	}

	c := capture{
		home:  home,
		input: agent.Input{Now: time.UnixMilli(meta.CapturedAt)},
		screen: agent.Screen{
			Text: captured(tb, name, "screen.ansi"), Width: meta.Width, Height: meta.Height,
			CursorX: meta.CursorX, CursorY: meta.CursorY, CursorVisible: meta.CursorFlag == 1,
		},
	}
	for _, p := range meta.details(home, entry) {
		if (Agent{}).Identify(p) == agent.Interactive {
			c.sessions++
		}
		if c.sessions > 0 {
			c.input.Tree = append(c.input.Tree, p)
		}
	}
	return c
}

func (m captureMeta) details(home string, entry registration) []proctree.Detail {
	const tick = 10 * time.Millisecond
	var boot time.Time
	for _, p := range m.Processes {
		if p.PID == entry.PID {
			boot = entry.StartedAt.time().Add(-time.Duration(p.StartTime) * tick)
		}
	}
	var details []proctree.Detail
	for _, p := range m.Processes {
		stdin := proctree.StdinFile
		if strings.HasPrefix(p.FDs[0], "/dev/pts/") {
			stdin = proctree.StdinTerminal
		} else if strings.HasPrefix(p.FDs[0], "socket:") {
			stdin = proctree.StdinChannel
		}
		details = append(details, proctree.Detail{
			Process: proctree.Process{
				ID: proctree.ID{PID: p.PID, Start: p.StartTime}, Parent: p.PPID, Group: p.PGID, Session: p.SID,
				TTY: p.TTY, Foreground: p.TPGID, Name: p.Comm, Mine: true, Started: boot.Add(time.Duration(p.StartTime) * tick),
			},
			Argv: p.Argv, Env: []string{"HOME=" + home, "PWD=" + filepath.Join(home, "code/app")}, Exe: p.Exe, Dir: p.Cwd, Stdin: stdin,
		})
	}
	return details
}

func (c capture) inspect() agent.Session { return Agent{}.Inspect(c.input) }

func (c capture) view() agent.View { return Agent{}.ReadScreen(c.screen) }

func TestEveryCaptureGetsItsVerdict(t *testing.T) {
	switched := []string{"after-clear", "after-resume-other", "background-work-after-clear", "2.1.358/cleared", "2.1.358/saving-fails-statusline"}
	inWorktree := []string{"worktree", "exit-confirm-worktree", "2.1.358/mcp-task", "2.1.358/mcp-task-30", "2.1.358/mcp-task-stopped", "2.1.358/worktree-50"}
	rows := strings.Fields(captured(t, ".", "verdicts.tsv"))
	if len(rows) == 0 {
		t.Fatal("there are no verdicts")
	}
	for row := range slices.Chunk(rows, 2) {
		name, want := row[0], row[1]
		t.Run(name, func(t *testing.T) {
			c := load(t, name)
			if want == "n/a" {
				if c.sessions != 0 || c.view().HasBox {
					t.Errorf("found %d sessions, and the view %+v", c.sessions, c.view())
				}
				return
			}
			session := c.inspect()
			skips := session.Skips
			skips.Merge(c.view().Objections())
			if agenttest.Verdict(skips) != want {
				t.Errorf("got %v, want %s", skips, want)
			}
			if session.MayHideWork != slices.Contains(switched, name) || session.ExitBySignal != slices.Contains(inWorktree, name) {
				t.Errorf("MayHideWork is %t, and ExitBySignal %t", session.MayHideWork, session.ExitBySignal)
			}
			if len(session.Doubts) > 0 {
				t.Errorf("the tables lack %v", session.Doubts)
			}
			c.input.Memo = session.Memo
			if diff := cmp.Diff(session, c.inspect()); diff != "" {
				t.Errorf("a second look differs (-first +second):\n%s", diff)
			}
		})
	}
}

func TestCallerStillFindsHiddenWork(t *testing.T) {
	for name, want := range map[string]string{
		"idle": "park", "bg-agent-ended": "park", "bg-shell-ended": "park", "cron-recurring": "scheduled",
		"bg-agent-running": "background", "bg-shell-running": "background", "monitor-running": "background",
		"bg-shell-stopped": "child", "background-work-after-clear": "child",
	} {
		c := load(t, name)
		path := registryPath(defaultHome(c.home), c.input.Tree[0].PID)
		text, err := os.ReadFile(path)
		check(t, err)
		agenttest.Write(t, path, strings.NewReplacer(`"idle"`, `"busy"`, `"shell"`, `"busy"`).Replace(string(text)))
		c.input.Caller = true
		if got := c.inspect().Skips; agenttest.Verdict(got) != want {
			t.Errorf("%s: got %v, want %s", name, got, want)
		}
	}
}

func TestFinalReply(t *testing.T) {
	for name, want := range map[string]string{
		"idle":          "The repo holds one README and nothing else.",
		"idle-question": "I can use Postgres or SQLite. Which one do you want?",
		"cwd-changed":   "Done.",
		"interrupted":   "", "api-error": "", "permission-rejected": "", "permission-dialog": "",
		"after-compact": "", "after-cd-command": "", "after-clear": "", "fresh": "",
	} {
		if got := load(t, name).inspect(); got.FinalReply != want || (got.Unfinished == "") == (want == "") {
			t.Errorf("%s: got the reply %q, unfinished because %q", name, got.FinalReply, got.Unfinished)
		}
	}
}

func TestTitle(t *testing.T) {
	for name, want := range map[string]string{"idle": "Repo survey", "after-clear": "fix login", "many-flags": `my "task"`, "fresh": ""} {
		if got := load(t, name).inspect().Title; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestSources(t *testing.T) {
	sources := Agent{}.Sources(load(t, "bg-agent-ended").input)
	if len(sources) != 3 || !slices.Contains(sources[0].Fields, "procStart") || !slices.Contains(sources[1].Fields, "assistant") {
		t.Fatalf("got %+v", sources)
	}
	for _, source := range sources {
		if _, err := os.Stat(source.Path); err != nil || source.Problem != "" {
			t.Errorf("%+v: %v", source, err)
		}
	}
	if got := (Agent{}).Sources(load(t, "trust-dialog-no-registry").input); len(got) != 1 || got[0].Problem == "" || got[0].Path == "" {
		t.Errorf("without a registry entry, got %+v", got)
	}
}

// Most states show in several places. Each must be enough, since any may lag or change.
func TestTheRegistryAloneIsEnough(t *testing.T) {
	for status, want := range map[string]string{
		`"busy"`: "busy", `"waiting"`: "dialog", `"shell"`: "background", `"idle","parkedJobId":"j"`: "background",
	} {
		s := newSession(t, filler(0, 0))
		if s.editRegistry(`"idle"`, status); agenttest.Verdict(s.look(0).Skips) != want {
			t.Errorf("with the status %s: got %v, want %s", status, s.look(0).Skips, want)
		}
	}
	s := newSession(t, filler(0, 0))
	check(t, os.Remove(registryPath(defaultHome(s.home), s.input.Tree[0].PID)))
	if got := s.look(0).Skips; agenttest.Verdict(got) != "no-conversation" {
		t.Errorf("with no entry: got %v", got)
	}
}
