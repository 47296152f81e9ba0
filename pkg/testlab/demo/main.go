// Demo shows the real daemon parking stand-in sessions and pausing a build, inside a lab.
package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// The sessions hold about 620 MiB. Two of the three idle ones must go to get under the budget.
const budget = "400MiB"

// The quietest come first.
var sessions = []struct {
	name  string
	mib   int
	state lab.State
	flags []string
}{
	{"api-server", 160, lab.Question, []string{"--model", "sonnet", "--effort", "high"}},
	{"billing", 120, lab.Idle, nil},
	{"docs", 60, lab.Idle, nil},
	{"frontend", 80, lab.Draft, nil},
	{"migration", 60, lab.Busy, nil},
	{"deploy", 60, lab.Permission, nil},
	{"nightly", 60, lab.Cron, nil},
}

func main() {
	fmt.Println("The agents in this demo are stand-ins for Claude Code: they draw its screens and")
	fmt.Println("really hold memory, but call no model. reaper, tmux and the shells are real, and")
	fmt.Println("sealed off from your own sessions. Building…")
	if err := lab.Run(func(t lab.T) { demo(t); brakeDemo(t) }); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
	fmt.Println("\nThe demo's tmux server, processes and files are gone.")
}

func demo(t lab.T) {
	l := lab.New(t)
	l.Set("pressure.budget", budget)
	l.Set("pressure.idle", "2s")
	l.Set("survey.every", "2s")
	agents := startSessions(l)

	heading("Seven sessions, against a budget of " + budget + ". Idle means 2 s here, not 2 min.")
	l.Until("the sessions to go quiet", func() bool { return l.List().Of(agents[len(agents)-1]).IdleSeconds >= 2 })
	before := held(l)
	show(l, "list")

	heading("The daemon parks the quietest, and only as many as it must.")
	daemon := l.Daemon()
	first := agents[0]
	first.WaitRecord("parked")
	agents[1].WaitRecord("parked")
	quote("$ reaper run\n" + daemon.Stop().WantCode(0).Stderr)

	heading("A parked pane keeps its last screen, and the way back is typed.")
	quote(first.Screen())

	heading(fmt.Sprintf("The sessions held %s, and now hold %s.", before, held(l)))
	show(l, "status")

	heading("Enter brings the conversation back, with its flags.")
	sent := first.Resume()
	quote(first.Screen())
	fmt.Printf("\nThe mock API was sent the earlier prompt %q again,\nfor %s at %s effort.\n", mockapi.AskBack, sent.Model, sent.Effort)
}

func startSessions(l *lab.Lab) (agents []*lab.Agent) {
	for _, s := range sessions {
		pane := l.Open(lab.Window{Name: s.name, Dir: l.Repo(s.name), Env: []string{fmt.Sprint("STANDIN_HOLD_MIB=", s.mib)}})
		pane.Resize(78, 20)
		agents = append(agents, l.Claude(lab.Launch{In: pane, State: s.state, Flags: append([]string{"--name", s.name}, s.flags...)}))
	}
	return agents
}

func held(l *lab.Lab) string {
	var total int64
	for _, s := range l.List().Sessions {
		total += s.MemoryBytes
	}
	return humanize.IBytes(uint64(total))
}

func heading(text string) {
	time.Sleep(time.Second) // for the reader
	fmt.Printf("\n%s\n\n", text)
}

func show(l *lab.Lab, command string) {
	quote("$ reaper " + command + "\n" + l.Reaper(command).WantCode(0).Stdout)
}

func quote(text string) {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		fmt.Println(strings.TrimRight("  "+line, " "))
	}
}
