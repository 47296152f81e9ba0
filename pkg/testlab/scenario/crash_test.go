package scenario

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// killAtSteps starts an agent for each step, and a reaper that is killed once every
// park is held at its own.
func killAtSteps(l *lab.Lab, launch lab.Launch, steps []string) map[string]*lab.Agent {
	agents, held, release := map[string]*lab.Agent{}, make(chan lab.Step, len(steps)), make(chan struct{})
	defer close(release)
	for i, step := range steps {
		launch.Shell = lab.Shells[i%len(lab.Shells)]
		agents[step] = l.Claude(launch)
		atOnce(l, step, agents[step], func(s lab.Step) {
			held <- s
			<-release
		})
	}
	pass := l.StartReaper("park-now", "--idle", "0")
	l.Until("every park to reach its step", func() bool { return len(held) == len(steps) })
	(<-held).Kill()
	pass.Wait().WantCode(128 + int(syscall.SIGKILL))
	return agents
}

func recoverByParkNow(l *lab.Lab) func() {
	return func() { l.ParkNow().WantCode(0) }
}

func recoverByDaemon(l *lab.Lab) func() {
	l.Set("survey.every", "1s")
	l.Daemon()
	return func() {}
}

func wantRecovery(t *testing.T, launch lab.Launch, steps []string, start func(*lab.Lab) (again func())) {
	t.Helper()
	l := newLab(t)
	if !launch.Root {
		steps = slices.DeleteFunc(slices.Clone(steps), func(step string) bool { return step == "held" })
	}
	agents := killAtSteps(l, launch, steps)
	again := start(l)
	l.Until("every park to be finished or undone", func() bool {
		again()
		return !slices.ContainsFunc(l.Status().Parked, func(r lab.Record) bool { return r.State == "parking" })
	})

	for step, a := range agents {
		if slices.Index(lab.Steps, step) < slices.Index(lab.Steps, "sent") {
			wantUndone(t, l, a, "")
			continue
		}
		// A shell that is slow to start gets its command from a later survey.
		a.Until("the command, after a crash at "+step, func() bool {
			if a.CommandLine() != "" {
				return true
			}
			again()
			return false
		})
		command := a.WaitParked()
		if strings.Count(command, "--resume") != 1 || a.Tmux("show-options", "-p", "-q", "-v", "remain-on-exit") != "" {
			t.Errorf("after a crash at %s the command is %q, or remain-on-exit is still set", step, command)
		}
		a.Resume()
	}
}

func TestStandinKilledAtEveryStep(t *testing.T) {
	t.Parallel()
	for by, start := range map[string]func(*lab.Lab) func(){"park-now": recoverByParkNow, "daemon": recoverByDaemon} {
		for pane, launch := range map[string]lab.Launch{"shell": {}, "root": {Root: true}} {
			// A pass has at most eight parks under way.
			for steps := range slices.Chunk(lab.Steps, 6) {
				t.Run(by+"/"+pane+"/from "+steps[0], func(t *testing.T) { wantRecovery(t, launch, steps, start) })
			}
		}
	}
}

func TestRealKilledAroundEnter(t *testing.T) {
	wantRecovery(t, lab.Launch{Root: true}, []string{"pasted", "sent", "painted"}, recoverByParkNow)
}

func TestStandinRecoveryLeavesWhatWasTypedSince(t *testing.T) {
	l := newLab(t)
	agents := killAtSteps(l, lab.Launch{}, []string{"recorded", "pasted", "exited"})
	typeAndSee(agents["recorded"], "what does /exit do")
	typeAndSee(agents["pasted"], lab.DraftText)
	agents["exited"].WaitPrompt()
	typeAndSee(agents["exited"], "git sta")

	l.ParkNow()
	wantUndone(t, l, agents["recorded"], "what does /exit do")
	wantUndone(t, l, agents["pasted"], lab.DraftText)
	agents["exited"].WaitRecord("parked")
	if line := agents["exited"].CommandLine(); line != "git sta" {
		t.Errorf("the command line is %q", line)
	}
}

func TestStandinLeftoverExitCommandIsNoDraft(t *testing.T) {
	l := newLab(t)
	a := killAtSteps(l, lab.Launch{}, []string{"pasted"})["pasted"]
	l.ParkNow("--idle", "0").WantParked(a)
}

func TestStandinSIGTERMBeginsNoFurtherPark(t *testing.T) {
	l := newLab(t)
	agents := standinsHolding(l, make([]int, 9)...) // one more than are parked at once
	release := make(chan struct{})
	begun := l.At("chosen", func(lab.Step) { <-release })
	pass := l.StartReaper("park-now", "--idle", "0")
	l.Until("eight parks to begin", func() bool { return begun.Calls() == 8 })
	pass.Signal(syscall.SIGTERM)
	close(release)
	pass.Wait()
	wantRunning(t, agents, append(make([]bool, 8), true)...)
}

func TestStandinRecoveryCancelsTheExitQuestion(t *testing.T) {
	l := newLab(t)
	a := killAtSteps(l, lab.Launch{State: lab.HiddenCron}, []string{"sent"})["sent"]
	a.WaitFor("Background work is running")
	l.ParkNow()
	wantUndone(t, l, a, "")
	l.List().WantSkipped(a, "scheduled")
}

func TestStandinSIGTERMLetsAParkFinish(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"run"}, {"park-now", "--idle", "0"}} {
		t.Run(args[0], func(t *testing.T) {
			l := newLab(t)
			l.Set("agents.claude.idle", "1s")
			l.Set("survey.every", "1s")
			a := l.Claude(lab.Launch{Root: true})
			l.At("pasted", func(s lab.Step) { mustDo(t, syscall.Kill(s.PID, syscall.SIGTERM)) })

			l.Reaper(args...).WantCode(0)
			a.WaitRecord("parked")
			a.Resume()
		})
	}
}

func TestStandinAgentsThatExitBadly(t *testing.T) {
	l := newLab(t)
	launch := func(knob string) *lab.Agent { return l.Claude(lab.Launch{Root: true, Env: []string{knob}}) }
	slow, mover, shrinker := launch("STANDIN_EXIT_DELAY=2s"), launch("STANDIN_EXIT=background"), launch("STANDIN_EXIT=shrink")
	killed, closed := l.Claude(lab.Launch{}), l.Claude(lab.Launch{})
	atOnce(l, "pasted", killed, func(lab.Step) { killed.Signal(syscall.SIGKILL) })
	atOnce(l, "exited", closed, func(lab.Step) { closed.Kill() })

	pass := l.ParkNow("--idle", "0")
	pass.WantCode(1)
	pass.WantParked(slow)
	if result, record := pass.Of(mover).Result, l.Status().Of(mover); result != "failed" || record.State != "" {
		t.Errorf("a session that only moved is %s, with the record %+v", result, record)
	}
	mover.WaitPrompt()
	if !strings.Contains(pass.Stderr, "SHRANK") {
		t.Errorf("nothing was said of the transcript in %s:\n%s", shrinker.ID, pass.Stderr)
	}
	if status := l.Status(); !strings.Contains(status.Of(killed).Warning, "killed it") || status.Of(slow).Warning != "" {
		t.Errorf("the warnings are %q for the one that was killed, and %q for the slow one", status.Of(killed).Warning, status.Of(slow).Warning)
	}
	killed.Resume()
	closed.WaitRecord("pane-gone")
}

func TestStandinExitHintThatDisagreesGetsNoCommand(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{Env: []string{"STANDIN_EXIT=misname"}})
	l.ParkNow("--idle", "0").WantCode(1)
	a.WaitPrompt()
	if record := l.Status().Of(a); a.CommandLine() != "" || !strings.Contains(record.Warning, "named the conversation 00000000") {
		t.Errorf("the command line is %q, and the record %+v", a.CommandLine(), record)
	}

	// That hint is still on the screen, and says nothing of the next session there.
	next := l.Claude(lab.Launch{In: a.Pane})
	atOnce(l, "pasted", next, func(lab.Step) { next.Signal(syscall.SIGKILL) })
	l.ParkNow("--idle", "0").WantParked(next)
}

// This waits out all of reaper's patience, and does little else meanwhile.
func TestStandinAgentsThatOutlastThePatience(t *testing.T) {
	l := newLab(t)
	refuser := l.Claude(lab.Launch{Env: []string{"STANDIN_EXIT=refuse"}})
	late := l.Claude(lab.Launch{Root: true, Env: []string{"STANDIN_EXIT_DELAY=22s"}})

	if pass := l.ParkNow("--idle", "0"); pass.Of(refuser).Result != "failed" {
		t.Errorf("one that will not exit is %s", pass.Of(refuser).Result)
	}
	wantBox(refuser, "")
	l.ParkNow("--only", refuser.ID).WantSkipped(refuser, "backoff") // it may yet obey the first order
	typeAndSee(refuser, "/exit")
	late.WaitExit()

	l.ParkNow()
	late.Resume()
	wantBox(refuser, "/exit") // this one is the user's
}

// zsh keeps the terminal's modes as a killed program left them, and Ctrl-C is then a key like any other.
func TestStandinZshAfterAKilledAgent(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{Shell: lab.Zsh})
	a.Signal(syscall.SIGKILL)
	a.WaitPrompt()
	a.Run("claude --resume " + a.SessionID)
	a.WantResumed()
	l.ParkNow("--idle", "0").WantParked(a)
}
