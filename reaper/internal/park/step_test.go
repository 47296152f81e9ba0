package park

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/tmuxctl"
)

var update = flag.Bool("update", false, "write the moves in testdata again")

// moveMark begins the lines of a story that Step writes.
const moveMark = "    → "

// Each file in testdata is a story. A line says what the driver found, in facts
// joined by commas, and the lines under it are the moves that Step then makes.
func TestStories(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no stories: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			got := retell(t, string(want))
			if *update {
				if err := os.WriteFile(file, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			} else if got != string(want) {
				t.Errorf("the story now goes:\n%s", got)
			}
		})
	}
}

func retell(t *testing.T, story string) string {
	t.Helper()
	var told strings.Builder
	r := newRehearsal()
	for line := range strings.Lines(story) {
		if strings.HasPrefix(line, moveMark) {
			continue
		}
		told.WriteString(line)
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		for fact := range strings.SplitSeq(line, ", ") {
			if err := r.learn(fact); err != nil {
				t.Fatal(err)
			}
		}
		for again := true; again; {
			move := r.step()
			told.WriteString(moveMark + describe(move) + "\n")
			again = move.Effect == Nothing
		}
	}
	return told.String()
}

// rehearsal is a driver that does nothing, and is told what it would have found.
type rehearsal struct {
	record, saved shelf.Record
	seen          Observation
	now           time.Time
}

func newRehearsal() *rehearsal {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	record := shelf.Record{State: shelf.Parking, ParkedAt: now, Pane: &shelf.Pane{}, Attempt: &shelf.Attempt{Phase: model.Recorded, Since: now}}
	return &rehearsal{
		record: record, saved: record, now: now,
		seen: Observation{Command: "/exit", Began: now, Alive: true, View: agent.View{HasBox: true, AtEnd: true}},
	}
}

func (r *rehearsal) step() Move {
	move := Step(r.record, r.seen, r.now)
	r.record, r.now = move.Record, r.now.Add(move.Wait)
	if slices.Contains([]Effect{Check, Escape, Erase, PutAway, Stop}, move.Effect) {
		r.saved = r.record
	}
	r.seen.After, r.seen.Err = move.Effect, nil
	return move
}

// facts are those without an argument.
var facts = map[string]func(*rehearsal){
	"a park begins":                     func(*rehearsal) {},
	"done":                              func(*rehearsal) {},
	"by signal":                         func(r *rehearsal) { r.record.Attempt.BySignal = true },
	"the pane would die with the agent": func(r *rehearsal) { r.record.Attempt.RemainOnExit = new("") },
	"the pane is to be closed":          func(r *rehearsal) { r.record.Attempt.Close = true },
	"the session is being shelved":      func(r *rehearsal) { r.record.Shelving = &shelf.Shelving{} },
	"outside tmux":                      func(r *rehearsal) { r.record.Pane, r.record.Attempt.Terminal = nil, "/dev/pts/1" },
	"the record has no phase":           func(r *rehearsal) { r.record.Attempt.Phase = "" },
	"the record says echoed":            func(r *rehearsal) { r.record.Attempt.Phase = model.Echoed },
	"the record says sent":              func(r *rehearsal) { r.record.Attempt.Sent = true },
	"the record says taken back":        func(r *rehearsal) { r.record.Attempt.TakenBack = true },

	"reaper starts again": func(r *rehearsal) {
		r.record, r.seen.After, r.seen.Began, r.seen.Restarted = r.saved, Begin, r.now, true
	},
	"the pane had changed":     func(r *rehearsal) { r.seen.Err = tmuxctl.ErrChanged },
	"the pane is gone":         func(r *rehearsal) { r.seen.Err = tmuxctl.ErrPaneGone },
	"the box is empty":         func(r *rehearsal) { r.seen.View = agent.View{HasBox: true, AtEnd: true} },
	"something hides the box":  func(r *rehearsal) { r.seen.View = agent.View{} },
	"someone is watching":      func(r *rehearsal) { r.seen.Watched = true },
	"keys are unread":          func(r *rehearsal) { r.seen.Unread = true },
	"the keys are read":        func(r *rehearsal) { r.seen.Unread = false },
	"the agent is suspended":   func(r *rehearsal) { r.seen.Suspended = true },
	"the agent runs again":     func(r *rehearsal) { r.seen.Suspended = false },
	"the agent has gone":       func(r *rehearsal) { r.seen.Alive = false },
	"another process holds it": func(r *rehearsal) { r.seen.Holder = 4242 },
	"it named another":         func(r *rehearsal) { r.seen.Misnamed = true },
	"the agent asks": func(r *rehearsal) {
		r.seen.View = agent.View{ExitQuestion: &agent.Skip{Code: agent.Scheduled, Detail: "1 scheduled task"}}
	},
}

func (r *rehearsal) learn(fact string) error {
	if text, found := strings.CutPrefix(fact, "the box holds "); found {
		r.seen.View = agent.View{HasBox: true, AtEnd: true, Input: text}
	} else if text, found := strings.CutPrefix(fact, "failed: "); found {
		r.seen.Err = errors.New(text)
	} else if text, found := strings.CutSuffix(fact, " later"); found {
		passed, err := time.ParseDuration(text)
		r.now = r.now.Add(passed)
		return err
	} else if learn := facts[fact]; learn != nil {
		learn(r)
	} else {
		return fmt.Errorf("unknown fact %q", fact)
	}
	return nil
}

var keyNames = strings.NewReplacer(
	string(tmuxctl.CtrlU), " C-u", string(tmuxctl.CtrlA), " C-a", string(tmuxctl.CtrlE), " C-e", string(tmuxctl.Right), " Right", string(tmuxctl.Delete), " Del",
)

func describe(move Move) string {
	text := fmt.Sprintf("%-11s %s%s", model.Stage(move.Record), move.Effect, keyNames.Replace(string(move.Keys)))
	if move.Err != nil {
		text += fmt.Sprintf(" (%v)", move.Err)
	}
	if move.Warning != "" {
		text += fmt.Sprintf(" (warning: %s)", move.Warning)
	}
	return text
}

// Whatever the driver finds, in whatever order, these hold.
func TestStepKeepsItsRules(t *testing.T) {
	setups := []string{"by signal", "the pane would die with the agent", "the pane is to be closed", "the session is being shelved", "outside tmux"}
	findings := []string{
		"done", "done", "done", "done", "done", "done", "the box holds /exit", "the box holds /exit", "the box holds why /exit", "the box is empty",
		"reaper starts again", "the pane had changed", "the pane is gone", "failed: no answer", "something hides the box", "someone is watching",
		"keys are unread", "the keys are read", "the agent is suspended", "the agent runs again", "the agent asks", "the agent has gone",
		"another process holds it", "it named another", "2s later", "21s later", "6m later",
	}
	met := map[Effect]bool{}
	for seed := range uint64(5000) {
		random, r := rand.New(rand.NewPCG(seed, 0)), newRehearsal()
		for _, fact := range setups {
			if random.IntN(3) == 0 {
				facts[fact](r)
			}
		}
		for r.record.Attempt != nil {
			before, seen := r.record, r.seen
			move := r.step()
			met[move.Effect] = true
			if broken := brokenRule(before, r.saved, seen, move); broken != "" {
				t.Fatalf("seed %d: %s: %s, after %+v", seed, broken, describe(move), seen)
			}
			fact := findings[random.IntN(len(findings))]
			if move.Effect == Forget {
				break
			} else if move.Effect == Stop {
				fact = "reaper starts again"
			}
			if err := r.learn(fact); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, effect := range []Effect{Paste, Enter, Signal, Escape, Erase, Close, Type, Tell, Forget} {
		if !met[effect] {
			t.Errorf("no walk came to %s", effect)
		}
	}
}

func brokenRule(before, saved shelf.Record, seen Observation, move Move) string {
	if err := model.CheckTransition(before, move.Record); err != nil {
		return err.Error()
	}
	orders := move.Effect == Enter || move.Effect == Signal
	switch {
	case (orders || move.Effect == Paste || move.Effect == Close || move.Effect == Tell) && seen.Restarted:
		return "a recovery only finishes or takes back"
	case (orders || move.Effect == Paste) && (seen.After != Check || seen.Err != nil || seen.Unread):
		return "a key follows a clean check at once"
	case move.Effect == Paste && saved.Attempt.Phase != model.Pasting, orders && saved.Attempt.Phase != model.Ordered:
		return "a key is on record before it goes"
	case move.Effect == Enter && !saved.Attempt.Seen:
		return "Enter is only for a command that has shown"
	case (move.Effect == Escape || move.Effect == Erase) && (seen.Suspended || seen.Unread):
		return "keys go only to an agent that is reading them"
	case move.Effect == Escape && seen.View.ExitQuestion == nil && (seen.Watched || seen.Restarted):
		return "a dialog that may be the user's is left open"
	case move.Effect == Erase && !strings.Contains(seen.View.Input, seen.Command):
		return "only the exit command is erased"
	case move.Effect == Forget && seen.Alive && move.Record.Attempt.Sent:
		return "an order that may yet be obeyed stays on record"
	case move.Effect == Type && (seen.Alive || seen.Holder != 0 || seen.Misnamed):
		return "the way back is typed only for the conversation that stopped"
	}
	return ""
}
