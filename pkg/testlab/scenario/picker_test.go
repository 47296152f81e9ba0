package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/worktree"
)

// stockTask shelves the made-up session "Task n", the older the higher n is.
func stockTask(l *lab.Lab, n int) (id string) {
	return l.Stock(time.Duration(n)*time.Hour, card.Card{
		Title:      fmt.Sprint("Task ", n),
		Opening:    strings.Repeat("an opening request ", 30),
		LastPrompt: "carry on",
		LastReply:  strings.Repeat("a long reply ", 120),
		Summary:    card.Summary{Text: "## Goal\n" + strings.Repeat("- one of the things that were done\n", 60)},
		Preview:    card.Preview{Phase: "review", Status: fmt.Sprintf("status of %d.", n), Next: []string{"merge it"}},
		Git:        worktree.State{Root: l.Dir, Repository: "billing", Branch: "main", Dirty: n},
	})
}

func openPicker(l *lab.Lab) *lab.Pane {
	pane := l.Open(lab.Window{Dir: l.Home})
	pane.Resize(80, 24)
	pane.Run(`reaper parked; echo "ended with $?"`)
	pane.WaitFor("enter resume")
	return pane
}

func TestStandinPickerKeysAt80By24(t *testing.T) {
	l := newShelfLab(t)
	l.wantText("an empty shelf", l.Reaper("parked").WantCode(0).Stderr, "Nothing is parked")
	var ids []string
	for n := 1; n <= 12; n++ {
		ids = append(ids, stockTask(l.Lab, n))
	}
	l.Stock(time.Hour*24*30, card.Card{Title: "日本語 \x1b]2;retitled\a\x1b[2J 👩‍💻 " + strings.Repeat("wide ", 40)})
	pane := openPicker(l.Lab)
	pane.WaitFor("status of 1.")
	l.wantText("the picker", strings.Join(strings.Fields(pane.Screen()), " "), "13/13", "❯ 1h billing Task 1 ▰▰▰▰▱ review 1 uncommitted", "• merge it")

	for _, step := range []struct{ keys, want string }{
		{"Down", "status of 2."},
		{"C-n", "status of 3."},
		{"C-j", "status of 4."},
		{"Up", "status of 3."},
		{"C-p", "status of 2."},
		{"C-k", "status of 1."},
		{"End", "❯  4w"},
		{"Home", "status of 1."},
		{"t s k 1 2", "status of 12."},
		{"z", "No session matches"},
		{"Enter C-t C-f C-x BSpace", "status of 12."},
		{"C-w", "13/13"},
		{"z", "0/13"},
		{"C-u", "13/13"},
		{"C-o", "pgdn 1-"},
		{"S-Down", "pgdn 2-"},
		{"S-Up", "pgdn 1-"},
		{"PgDn", "pgdn 18-"},
		{"PgUp", "pgdn 1-"},
		{"C-o", "the last screen of Task 1"},
		{"C-o", "[preview]"},
		{"C-x", "Drop “Task 1”?"},
		{"Enter", "enter resume"},
		{"Down C-x", "Drop “Task 2”?"},
		{"y", "12/12"},
	} {
		pane.Keys(strings.Fields(step.keys)...)
		pane.WaitFor(step.want)
	}
	if kept, dropped := l.show(ids[0]), l.show(ids[1]); kept.State != "closed" || dropped.State != "dropped" {
		t.Errorf("the one that was kept is %s, and the one that was dropped %s", kept.State, dropped.State)
	}
	if pane.Format("#{pane_title}") == "retitled" {
		t.Error("a title reached the terminal as an escape sequence")
	}
	pane.Resize(160, 40)
	pane.WaitFor(" │ [preview]")

	for _, key := range []string{"Escape", "C-c", "C-g"} {
		pane.Keys(key)
		pane.WaitFor("ended with 0")
		pane = openPicker(l.Lab)
	}
}

func TestStandinPickerResumes(t *testing.T) {
	l := newShelfLab(t)
	shelved := func(name string) *lab.Agent {
		a := l.Claude(lab.Launch{Flags: []string{"--name", name}})
		l.Reaper("park", "--no-summary", a.SessionID).WantCode(0)
		return a
	}
	here, fresh, tab, popup := shelved("alpha"), shelved("bravo"), shelved("quebec"), shelved("zulu")
	choose := func(pane *lab.Pane, query, key string) {
		pane.Type(query)
		pane.WaitFor(" 1/")
		pane.Keys(key)
	}
	inNewWindow := func(a *lab.Agent) {
		l.waitState(a.SessionID, "resumed")
		a.Pane = l.Pane(l.Tmux("display-message", "-p", "-t", lab.Session+":", "#{pane_id}"))
		a.WantResumed()
	}

	here.Pane = openPicker(l.Lab)
	choose(here.Pane, "alpha", "Enter")
	here.WantResumed()

	pane := openPicker(l.Lab)
	choose(pane, "bravo", "C-f")
	l.waitState(fresh.SessionID, "resumed")
	if started := l.AgentIn(pane); started.SessionID == fresh.SessionID {
		t.Error("ctrl-f resumed the old conversation")
	}

	pane = openPicker(l.Lab)
	choose(pane, "quebec", "C-t")
	pane.WaitFor("ended with 0")
	inNewWindow(tab)

	client := pane.Attach()
	l.Tmux("bind-key", "-n", "F5", "display-popup", "-E", "-w", "70", "-h", "16", "reaper parked --tab")
	client.Keys("F5")
	client.WaitFor("enter resume")
	choose(client.Pane, "zulu", "Enter")
	inNewWindow(popup)
	client.WaitFor("still there?")
	if strings.Contains(client.Screen(), "enter resume") {
		t.Error("the popup is still open")
	}
}

// BenchmarkPickerOpens times reaper parked from the Enter that starts it until tmux
// has its rows, which includes the call to tmux that presses Enter. cpu-ms/op is all
// that reaper and its children used, up to their exit.
func BenchmarkPickerOpens(b *testing.B) {
	l := lab.New(b)
	for n := 1; n <= 1000; n++ {
		stockTask(l, n)
	}
	times := filepath.Join(l.Home, "times")
	pane := l.Shell(lab.Bash)
	pane.Resize(80, 24)
	pane.Run(`TIMEFORMAT='%3U %3S'; while read -p 'ready '; do clear; { time reaper parked; } 2>>` + times + `; done`)
	pane.WaitFor("\nready")
	screen := pane.Tap()
	for b.Loop() {
		pane.Keys("Enter")
		screen.Await("Task 2")
		b.StopTimer()
		pane.WaitFor("1000/1000")
		pane.Keys("C-g")
		screen.Await("ready")
		b.StartTimer()
	}

	text, err := os.ReadFile(times)
	if err != nil {
		b.Fatal(err)
	}
	var total time.Duration
	for seconds := range strings.FieldsSeq(string(text)) {
		used, err := time.ParseDuration(seconds + "s")
		if err != nil {
			b.Fatal(err)
		}
		total += used
	}
	b.ReportMetric(float64(total.Milliseconds())/float64(b.N), "cpu-ms/op")
}
