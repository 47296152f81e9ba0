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

// The simulator crashes at every call. This shows that real files, locks and panes outlive SIGKILL too.
func TestKilledAroundEnter(t *testing.T) {
	l := newLab(t)
	agents := killAtSteps(l, lab.Launch{Root: true}, []string{"pasted", "sent", "painted"})
	l.Until("every park to be finished or undone", func() bool {
		l.ParkNow().WantCode(0)
		return !slices.ContainsFunc(l.Status().Parked, func(r lab.Record) bool { return r.State == "parking" })
	})

	wantUndone(t, l, agents["pasted"], "")
	for _, a := range []*lab.Agent{agents["sent"], agents["painted"]} {
		// A shell that is slow to start gets its command from a later survey.
		a.Until("the command", func() bool { return a.CommandLine() != "" || l.ParkNow().Code != 0 })
		if command := a.WaitParked(); strings.Count(command, "--resume") != 1 || a.Tmux("show-options", "-p", "-q", "-v", "remain-on-exit") != "" {
			t.Errorf("the command is %q, or remain-on-exit is still set", command)
		}
		a.Resume()
	}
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
	if parked := l.Status().Parked; len(parked) != 2 || !slices.ContainsFunc(parked, func(r lab.Record) bool {
		return strings.HasPrefix(r.ID, "00000000") && strings.HasSuffix(r.Resume, r.ID)
	}) {
		t.Errorf("the shelf lacks the conversation that the hint named: %+v", parked)
	}

	// That hint is still on the screen, and says nothing of the next session there.
	next := l.Claude(lab.Launch{In: a.Pane})
	atOnce(l, "pasted", next, func(lab.Step) { next.Signal(syscall.SIGKILL) })
	l.ParkNow("--idle", "0").WantParked(next)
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
