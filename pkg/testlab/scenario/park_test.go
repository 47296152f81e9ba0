package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// newLab is a lab in which an agent that has only just started, on a crowded machine, counts as quiet.
func newLab(t *testing.T) *lab.Lab {
	t.Helper()
	t.Parallel()
	l := lab.New(t)
	l.Set("survey.cpu_quiet", "60s")
	return l
}

func TestParkNowThenEnter(t *testing.T) {
	t.Parallel()
	launches := map[string]lab.Launch{
		"root process": {Root: true},
		"fullscreen":   {Flags: []string{"--settings", `{"tui":"fullscreen"}`}},
	}
	for _, shell := range lab.Shells {
		launches[string(shell)] = lab.Launch{Shell: shell}
	}
	for name, launch := range launches {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			a := l.Claude(launch)
			turns := len(a.Requests())

			pass := l.ParkNow("--idle", "0")
			pass.WantCode(0)
			pass.WantParked(a)
			for _, text := range []string{"last screen before reaper parked", mockapi.Summary, "press Enter to resume"} {
				a.WaitFor(text)
			}
			if record := l.Status().Of(a); record.State != "parked" || record.Trigger != "manual" || record.FreedBytes <= 0 {
				t.Errorf("the record is %+v", record)
			}
			if len(a.Requests()) != turns {
				t.Error("parking called the model")
			}
			a.Resume()
		})
	}
}

func TestScheduleParksTheIdleAndSparesADraft(t *testing.T) {
	l := newLab(t)
	l.Set("schedule.idle", "1s")
	l.Set("schedule.every", "1s")
	l.Set("survey.every", "1s")
	draft := l.Claude(lab.Launch{State: lab.Draft})
	idle := l.Claude(lab.Launch{})

	daemon := l.Daemon()
	if record := idle.WaitRecord("parked"); record.Trigger != "schedule" {
		t.Errorf("parked by %q", record.Trigger)
	}
	daemon.Stop().WantCode(0)

	l.List().WantSkipped(draft, "draft")
	if text, _ := draft.Box(); text != lab.DraftText {
		t.Errorf("the draft is now %q", text)
	}
	idle.Resume()
}

func TestBudgetParksOnlyTheQuietest(t *testing.T) {
	l := newLab(t)
	launch := lab.Launch{Env: []string{"STANDIN_HOLD_MIB=64"}}
	older, newer := l.Claude(launch), l.Claude(launch)
	// There is room for one and a half.
	list := l.List()
	l.Set("pressure.budget", fmt.Sprint((list.Of(older).MemoryBytes/2+list.Of(newer).MemoryBytes)>>20, "MiB"))
	l.Set("pressure.idle", "1s")
	l.Set("survey.every", "1s")

	daemon := l.Daemon()
	if record := older.WaitRecord("parked"); record.Trigger != "pressure" {
		t.Errorf("parked by %q", record.Trigger)
	}
	l.Until("the budget to be met", func() bool {
		return slices.ContainsFunc(l.Status().Scopes, func(s lab.Scope) bool { return s.Kind == "budget" && s.Level == "ok" })
	})
	daemon.Stop().WantCode(0)

	if !newer.Alive() {
		t.Errorf("both were parked\n%s", daemon.Log())
	}
	older.Resume()
}

func TestMCPServerGoesAndComesBack(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string]func(*lab.Lab) []string{"willing": (*lab.Lab).MCP, "stubborn": (*lab.Lab).StubbornMCP} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			a := l.Claude(lab.Launch{Flags: flags(l)})
			server := mcpServerOf(a)

			l.ParkNow("--idle", "0").WantParked(a)
			if lab.Alive(server) {
				t.Error("the MCP server outlived the park")
			}
			a.Resume()
			mcpServerOf(a)
		})
	}
}

func TestFlagsComeBackAndTheOpeningPromptDoesNot(t *testing.T) {
	l := newLab(t)
	const opening, system = "an opening prompt", `Don't expand $HOME or \n; say "so".`
	a := l.Claude(lab.Launch{State: lab.Fresh, Flags: []string{
		opening, "--model", "sonnet", "--effort", "low", "--system-prompt", system, "--disallowedTools", "Bash",
	}})
	a.WaitFor("Noted.")
	a.WaitStatus("idle")
	a.Become(lab.Idle)

	l.ParkNow("--idle", "0").WantParked(a)
	sent := a.Resume()
	if !strings.Contains(sent.Model, "sonnet") || sent.Effort != "low" {
		t.Errorf("resumed with %s at %s effort", sent.Model, sent.Effort)
	}
	if !strings.Contains(sent.System, system) || slices.Contains(sent.Tools, "Bash") {
		t.Errorf("resumed with the tools %v and the system prompt %q", sent.Tools, sent.System)
	}
	if n := sent.Count(opening); n != 1 {
		t.Errorf("the opening prompt was sent %d times", n)
	}
}

func TestAParkPassesItsStepsInOrder(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{Root: true})
	passed := make(chan string, 2*len(lab.Steps))
	l.At(lab.AnyStep, func(step lab.Step) {
		if step.Pane.ID == a.ID {
			passed <- step.Name
		}
	})
	l.ParkNow("--idle", "0").WantParked(a)

	var steps []string
	for len(passed) > 0 {
		steps = append(steps, <-passed)
	}
	if !slices.Equal(steps, lab.Steps) {
		t.Errorf("the steps were %v, want %v", steps, lab.Steps)
	}
}

func TestStandinOnlyTakesATitleThatNoOtherHas(t *testing.T) {
	l := newLab(t)
	titled := func(title string) *lab.Agent { return l.Claude(lab.Launch{Flags: []string{"--name", title}}) }
	first := titled("twin")
	agents := []*lab.Agent{first, titled("twin"), titled(first.ID), titled("api")}

	l.ParkNow("--only", "twin,api").WantCode(1)
	wantRunning(t, agents, true, true, true, false)
	l.ParkNow("--only", first.ID).WantCode(0)
	wantRunning(t, agents, false, true, true, false)
}
