package opencode

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
	"github.com/reaper/reaper/pkg/proctree"
)

const newest = captures + "/1.19"

// stageNewest is stage for a state of the newest version.
func stageNewest(tb testing.TB, state string) agent.Input {
	tb.Helper()
	return stage(tb, filepath.Join(filepath.Base(string(newest)), state))
}

func editReport(tb testing.TB, in agent.Input, oldNew ...string) {
	tb.Helper()
	path := reportPath(in.Tree[0])
	agenttest.Write(tb, path, strings.NewReplacer(oldNew...).Replace(string(agenttest.Must(os.ReadFile(path)))))
}

func TestVerdictsOfTheNewest(t *testing.T) { newest.CheckVerdicts(t, Agent{}, stageNewest) }

func TestNothingMadeUpIsTakenForRest(t *testing.T) {
	for version, lay := range map[agenttest.Captures]func(testing.TB, string) agent.Input{captures: stage, newest: stageNewest} {
		for state, verdict := range version.Verdicts() {
			if verdict != "park" {
				continue
			}
			t.Run(state, func(t *testing.T) {
				if state != "idle-30" { // where one more row could as well be the end of the directory
					agenttest.CheckMadeUpFooterItems(t, Agent{}, version.Screen(state), "commands")
				}
				in := lay(t, state)
				want := []agent.Unknown{olderPlugin}
				if version == newest {
					if doubts := (Agent{}).Inspect(in).Doubts; doubts != nil {
						t.Errorf("an ordinary session has the doubts %v", doubts)
					}
					want = []agent.Unknown{{Kind: agent.UnknownTool, Name: "stubborn_timer"}, {Kind: agent.UnknownEntry, Name: "alarm"}}
				}
				editReport(t, in, `"tools":[]`, `"tools":["stubborn_timer"]`, `"tools":[`, `"tools":["stubborn_timer",`, `"parts":[`, `"parts":["alarm",`)
				if s := (Agent{}).Inspect(in); !slices.Equal(s.Doubts, want) || s.ExitBySignal {
					t.Errorf("doubts = %v, want %v, and no signal: %+v", s.Doubts, want, s)
				}
			})
		}
	}
}

func TestFooters(t *testing.T) {
	s := newest.Screen("idle")
	above := s.Text[:strings.LastIndex(s.Text, "▀")] + "▀\n"
	for footer, want := range map[string]string{
		"   /home/dev/my code (old)/app        112.3K (56%) · $1.20  ctrl+p commands":                               "park",
		"   /home/dev/app          main.go#3-9  112.3K (56%)  ctrl+x p commands":                                    "park",
		"   /home/dev/code/webapp/ 112.3K (56%) · $1 ctrl+p\n   packages/api                              commands": "park",
		"   /home/dev/code/project/112.3K (28%) · $ ctrl+p\n   the api server                          commands":    "park",
		"   /home/dev/code/long-112.3K (28%) ·ctrl+p\n   name                              commands":                "park",
		"   /home/dev/app 15 ctrl+p commands":                                                                       "park",
		"   /home/dev/app · 2 timers        15  ctrl+p commands":                                                    "unreadable",
		"   /home/dev/app        2 timers  15  ctrl+p commands":                                                     "unreadable",
		"   Creating worktree...            15  ctrl+p commands":                                                    "unreadable",
		"   /home/dev/app": "unreadable",
		"":                 "unreadable",
	} {
		s.Text = above + footer
		if view := (Agent{}).ReadScreen(s); agenttest.Verdict(view.Skips) != want {
			t.Errorf("%q gives %v, want %s", footer, view.Skips, want)
		}
	}
}

func TestEnterIsPressedOnlyWhereItSubmits(t *testing.T) {
	if (Agent{}).Inspect(stageNewest(t, "idle")).ExitBySignal || !(Agent{}).Inspect(stageNewest(t, "enter-rebound")).ExitBySignal {
		t.Error("the signal is for when Enter has another use, and only then")
	}
	for settings, want := range map[string]string{
		`{"keybinds":{"input_newline":"shift+return,ctrl+j"}}`: "park",
		`{"keybinds":{"input_newline":"ctrl+j,return"}}`:       "unreadable",
		`{"keybinds":{"input_submit":"f9"}}`:                   "unreadable",
	} {
		in := stage(t, "idle")
		agenttest.Write(t, filepath.Join(in.Tree[0].Dir, ".config/opencode/tui.jsonc"), settings)
		if s := (Agent{}).Inspect(in); agenttest.Verdict(s.Skips) != want || s.ExitBySignal {
			t.Errorf("an older plugin and %s give %+v, want %s", settings, s, want)
		}
	}
}

func TestUnsaved(t *testing.T) {
	for name, change := range map[string]func(in agent.Input, database string){
		"deleted":       func(_ agent.Input, database string) { agenttest.Must(0, os.Remove(database)) },
		"log deleted":   func(_ agent.Input, database string) { agenttest.Must(0, os.Remove(database+"-wal")) },
		"read-only":     func(_ agent.Input, database string) { agenttest.Must(0, os.Chmod(database, 0o400)) },
		"not read back": func(in agent.Input, _ string) { editReport(t, in, `"unsaved":false`, `"unsaved":true`) },
	} {
		t.Run(name, func(t *testing.T) {
			in := stageNewest(t, "idle")
			in.Tree = in.Tree[:1]
			in.Tree[0].ID = agenttest.Must(proctree.Lookup(os.Getpid())).ID
			agenttest.Write(t, reportPath(in.Tree[0]), newest.Read("idle", "report.json"))
			database := filepath.Join(in.Tree[0].Dir, "opencode.db")
			for _, path := range []string{database, database + "-wal"} {
				file := agenttest.Must(os.Create(path))
				t.Cleanup(func() { agenttest.Must(0, file.Close()) })
			}
			before := Agent{}.Inspect(in).Skips
			change(in, database)
			if after := (Agent{}).Inspect(in).Skips; before != nil || agenttest.Verdict(after) != "unsaved" {
				t.Errorf("got %v, and then %v", before, after)
			}
		})
	}
}

func TestWhatAnMCPCallStartsIsWork(t *testing.T) {
	for tool, asked := range map[string]bool{"read": false, "ci_build": true} {
		in := stageNewest(t, "idle")
		in.Tree = append(in.Tree, agenttest.ServerWithChild(in.Tree[0], in.Now)...)
		editReport(t, in, `"servers":[]`, `"servers":["ci"]`, `"servers":[`, `"servers":["ci",`,
			`"tools":[`, fmt.Sprintf(`"first":{%q:%d},"tools":[`, tool, in.Now.UnixMilli()))
		agenttest.CheckEarlyChild(t, Agent{}.Inspect(in), in.Tree, asked)
	}
}
