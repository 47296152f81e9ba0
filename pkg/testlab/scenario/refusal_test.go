package scenario

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

func TestEveryStateIsRefusedOrParked(t *testing.T) {
	t.Parallel()
	// In groups, because each real agent holds some 200 MB.
	for name, codes := range map[string]map[lab.State]string{
		"safe": {lab.Idle: "", lab.Question: "", lab.APIError: "", lab.Interrupted: "", lab.Fresh: "no-conversation"},
		"screen": {
			lab.Draft: "draft", lab.Stashed: "draft", lab.BashMode: "draft", lab.Suspended: "suspended",
			lab.Picker: "dialog", lab.Permission: "dialog", lab.ExitQuestion: "dialog",
		},
		"work": {
			lab.Busy: "busy", lab.BackgroundShell: "background", lab.BackgroundAgent: "background",
			lab.Monitor: "background", lab.Cron: "scheduled", lab.Wakeup: "scheduled",
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			agents := map[lab.State]*lab.Agent{}
			for state := range codes {
				agents[state] = l.Claude(lab.Launch{State: state})
				wantSigns(t, agents[state], state)
			}
			begun := make(chan string, len(codes))
			defer l.At("chosen", func(s lab.Step) { begun <- s.Pane.ID }).Remove()

			pass := l.ParkNow("--idle", "0")
			var safe int
			for state, code := range codes {
				if code != "" {
					pass.WantSkipped(agents[state], code)
					continue
				}
				safe++
				pass.WantParked(agents[state])
			}
			if len(begun) != safe {
				t.Errorf("%d parks were begun, want %d", len(begun), safe)
			}
		})
	}
}

func TestWorkThatHasEndedDoesNotBlock(t *testing.T) {
	l := newLab(t)
	shell, helper, deleted := l.Claude(lab.Launch{}), l.Claude(lab.Launch{}), l.Claude(lab.Launch{State: lab.Cron})
	shell.Send(mockapi.StartShortJob)
	helper.Send(mockapi.DelegateBriefly)
	transcript, _ := os.ReadFile(deleted.Transcript())
	job := regexp.MustCompile(`"toolUseResult":\{[^}]*"id":"(\w+)"`).FindSubmatch(transcript)
	if job == nil {
		t.Fatal("the transcript names no cron job")
	}
	deleted.Ask(mockapi.Tool("CronDelete", fmt.Sprintf(`{"id":%q}`, job[1])))
	for _, a := range []*lab.Agent{shell, helper} {
		waitInTranscript(a, "<task-notification>")
	}
	l.Until("all three to be due", func() bool {
		return !slices.ContainsFunc(l.List("--idle", "1s").Sessions, func(s lab.Listed) bool { return s.Action == "skip" })
	})

	pass := l.ParkNow("--idle", "0")
	for _, a := range []*lab.Agent{shell, helper, deleted} {
		pass.WantParked(a)
	}
}

func TestHiddenCronIsAskedAboutOnceUntilUsed(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{State: lab.HiddenCron, Root: true})
	wantSigns(t, a, lab.HiddenCron)
	turns := len(a.Requests())
	asked := l.At("sent", func(lab.Step) {})
	var before float64
	l.Until("some idle time", func() bool { before = l.List().Of(a).IdleSeconds; return before >= 3 })

	pass := l.ParkNow("--idle", "0")
	if s := pass.WantSkipped(a, "scheduled"); s.Result != "failed" {
		t.Errorf("the result is %q", s.Result)
	}
	wantUndone(t, l, a, "")
	a.WaitStatus("idle")

	again := l.ParkNow("--only", a.ID).WantSkipped(a, "scheduled")
	if asked.Calls() != 1 || len(a.Requests()) != turns {
		t.Errorf("it was asked %d times, and called the model %d times", asked.Calls(), len(a.Requests())-turns)
	}
	if again.IdleSeconds < before {
		t.Errorf("reaper's own keys cut its idle time from %v s to %v s", before, again.IdleSeconds)
	}

	a.Ask("carry on")
	l.ParkNow("--idle", "0").WantSkipped(a, "scheduled")
	if asked.Calls() != 2 {
		t.Errorf("after being used, it has been asked %d times in all", asked.Calls())
	}
}

func TestStandinChildrenOfServers(t *testing.T) {
	l := newLab(t)
	server := func(name, child string) *lab.Agent {
		script := l.Script(name, child+" </dev/null &\ncat >/dev/null")
		a := l.Claude(lab.Launch{Flags: []string{"--mcp-config", `{"mcpServers":{"s":{"command":"` + script + `"}}}`}})
		a.Until("the server's children", func() bool { return len(a.Children()) == 3 })
		return a
	}
	builder, indexer := server("builder", "sleep 1001"), server("indexer", "sleep 1002")
	l.Set("survey.helpers", []string{"sleep 1002"})
	helpers := indexer.Children()

	pass := l.ParkNow("--idle", "0")
	pass.WantSkipped(builder, "child")
	pass.WantParked(indexer)
	if slices.ContainsFunc(helpers, lab.Alive) || len(builder.Children()) != 3 {
		t.Error("a helper outlived the park, or work did not")
	}
}

func TestStandinCPUAndMissingFile(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	settings := l.WriteFile("settings.json", "{}")
	burning, orphaned := l.Claude(lab.Launch{Env: []string{"STANDIN_BURN_CPU=1"}}), l.Claude(lab.Launch{Flags: []string{"--settings", settings}})
	mustDo(t, os.Remove(settings))
	l.Until("a reading above the mark", func() bool {
		return slices.ContainsFunc(l.List().Of(burning).Skip, func(s lab.Skip) bool { return s.Code == "cpu" })
	})
	l.ParkNow("--only", orphaned.ID).WantSkipped(orphaned, "missing-file")
}

func mustDo(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func registryFile(l *lab.Lab, pid int) string {
	return filepath.Join(l.Home, ".claude", "sessions", fmt.Sprint(pid, ".json"))
}

// editedRegistry returns a's registry entry with some fields replaced by raw JSON.
func editedRegistry(t *testing.T, l *lab.Lab, a *lab.Agent, changes map[string]string) string {
	t.Helper()
	data, err := os.ReadFile(registryFile(l, a.PID))
	mustDo(t, err)
	var fields map[string]json.RawMessage
	mustDo(t, json.Unmarshal(data, &fields))
	for name, value := range changes {
		fields[name] = json.RawMessage(value)
	}
	data, err = json.Marshal(fields)
	mustDo(t, err)
	return string(data)
}

func TestStandinUnknownShapesAreUnreadable(t *testing.T) {
	l := newLab(t)
	status, torn, entry, screen := l.Claude(lab.Launch{}), l.Claude(lab.Launch{}), l.Claude(lab.Launch{}), l.Claude(lab.Launch{})
	l.WriteFile(registryFile(l, status.PID), editedRegistry(t, l, status, map[string]string{"status": `"dreaming"`}))
	l.WriteFile(registryFile(l, torn.PID), editedRegistry(t, l, torn, nil)[:40])
	transcript, err := os.ReadFile(entry.Transcript())
	mustDo(t, err)
	l.WriteFile(entry.Transcript(), string(transcript)+`{"type":"assistant","timestamp":7,"message":["new"]}`+"\n")
	mustDo(t, os.WriteFile(screen.Format("#{pane_tty}"), []byte("\x1b[H\x1b[2J> a new look\r\n> "), 0))
	screen.WaitFor("a new look")

	pass := l.ParkNow("--idle", "0")
	for _, a := range []*lab.Agent{status, torn, entry, screen} {
		pass.WantSkipped(a, "unreadable")
	}
}

func TestStandinStaleRegistryEntryGetsNoKeyAndNoSignal(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	// The pid of an agent that was killed now belongs to a program that shows any key.
	heir := l.Open(lab.Window{Command: []string{"cat"}})
	var pid int
	_, err := fmt.Sscan(heir.Format("#{pane_pid}"), &pid)
	mustDo(t, err)
	l.WriteFile(registryFile(l, pid), editedRegistry(t, l, a, map[string]string{
		"pid": fmt.Sprint(pid), "procStart": `"1"`, "startedAt": "1000", "tmux": `"lab:@2.` + heir.ID + `"`,
	}))

	pass := l.ParkNow("--idle", "0")
	pass.WantParked(a)
	if len(pass.Sessions) != 1 || !lab.Alive(pid) || strings.TrimSpace(heir.Screen()) != "" {
		t.Errorf("%d sessions were found; the heir is alive: %v, and shows %q", len(pass.Sessions), lab.Alive(pid), heir.Screen())
	}
}

func TestStandinWhatCannotComeBackAsItIsStays(t *testing.T) {
	l := newLab(t)
	script := l.WriteFile("start", lab.Quote("claude", "--append-system-prompt", "caf\xe9")+"\n")
	notUTF8, first := startedBy(l, lab.Window{}, ". "+script), l.Claude(lab.Launch{})
	second := l.Claude(lab.Launch{State: lab.Fresh, Flags: []string{"--resume", first.SessionID}})
	plain := l.Claude(lab.Launch{})

	list := l.List("--idle", "0")
	list.WantSkipped(notUTF8, "unknown-flag")
	list.WantSkipped(first, "unsupported")
	list.WantSkipped(second, "unsupported")
	wantDue(t, list, plain)
	if status := l.Reaper("status").Stdout; !strings.Contains(status, "1  held: active") {
		t.Errorf("a session that was just used counts as eligible:\n%s", status)
	}
	l.Set("agents.claude.park", false)
	l.List("--idle", "0").WantSkipped(plain, "unsupported")
}
