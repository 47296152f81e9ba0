package opencode

import (
	"errors"
	"io/fs"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/children"
)

const installAdvice = "run `reaper plugin install opencode` and restart opencode"

// Inspect implements [agent.Agent].
func (Agent) Inspect(in agent.Input) agent.Session {
	s := agent.Session{Unfinished: "reaper does not close opencode's windows"}
	if len(in.Tree) == 0 {
		s.Skips.Add(agent.Unreadable, "its process is gone")
		return s
	}
	p := in.Tree[0]
	s.LastActive, s.Launch.Dir = p.Started, p.Dir
	s.Servers = children.Rules{}.Servers(in.Tree)
	line, _ := parseCommandLine(p.Argv)
	if why := line.whyUnsupported(); why != "" {
		s.Skips.Add(agent.Unsupported, "%s", why)
		return s
	}

	r, err := readReport(p)
	if errors.Is(err, fs.ErrNotExist) {
		s.Skips.Add(agent.Unsupported, "its sessions and their work cannot be seen without reaper's plugin; %s", installAdvice)
		return s
	}
	rules := children.Rules{Helpers: in.Helpers, FirstCall: r.firstMCPCall()}
	s.Skips.Merge(rules.Objections(in.Tree))
	s.Servers = rules.Servers(in.Tree)
	if err == nil {
		s.Version, s.Title = r.Version, r.Session.Title
		s.Conversation = agent.Conversation{ID: r.Session.ID, Home: home(p)}
		err = r.checkAge(in.Now)
	}
	if err != nil {
		s.Skips.Add(agent.Unreadable, "the plugin's report is of no use: %v", err)
		return s
	}

	checkView(r, &s.Skips)
	checkWork(r, in.Caller, &s.Skips)
	s.Doubts = r.doubts()
	if s.ID != "" {
		checkSaved(p, r, &s.Skips)
		chooseExit(p, r, &s)
		s.Launch = launch(in, line, s.ID, &s.Skips)
		// The history serves cards and "reaper send". Parking is safe without it.
		var saved history
		_ = readPluginFile(historyPath(s.Conversation), &saved)
		s.End = saved.End
	}
	if active := time.UnixMilli(max(r.Active, int64(s.End))); active.After(s.LastActive) {
		s.LastActive = active
	}
	return s
}

func checkView(r report, skips *agent.Skips) {
	switch {
	case r.Dialog == "permission":
		skips.Add(agent.Dialog, "it is waiting for an approval")
	case r.Dialog == "question":
		skips.Add(agent.Dialog, "it is waiting for an answer")
	case r.Dialog != "", r.View != "home" && r.View != "session":
		skips.Add(agent.Dialog, "a picker or another view is open")
	case r.Session.Parent != "":
		skips.Add(agent.Dialog, "a subagent's session is on screen")
	}
	if r.Session.ID == "" {
		skips.Add(agent.NoConversation, "no session is on screen")
	}
	// Text in the box may be reaper's own, and is left to ReadScreen. Spaces
	// behind the cursor are the one draft that a screen cannot show.
	if r.Draft == "blank" {
		skips.Add(agent.Draft, "the input box holds white space")
	}
}

func checkWork(r report, caller bool, skips *agent.Skips) {
	for _, id := range r.Busy {
		if id != r.Session.ID {
			skips.Add(agent.Background, "a subagent, or a session that is not on screen, is in the middle of a turn")
		} else if !caller {
			skips.Add(agent.Busy, "a turn is running")
		}
	}
}

// Sources implements [agent.Agent].
func (Agent) Sources(in agent.Input) []agent.Source {
	if len(in.Tree) == 0 {
		return nil
	}
	p := in.Tree[0]
	live := agent.Source{Name: "plugin report", Path: reportPath(p)}
	r, err := readReport(p)
	if err == nil {
		live.Fields = []string{"view", "busy"}
		if r.Used != nil {
			live.Fields = append(live.Fields, "used")
		}
		err = r.checkAge(in.Now)
	}
	if errors.Is(err, fs.ErrNotExist) {
		live.Problem = "there is none; " + installAdvice
	} else if err != nil {
		live.Problem = err.Error()
	}
	if err != nil || r.Session.ID == "" {
		return []agent.Source{live}
	}
	live.Fields = append(live.Fields, "session")

	saved := agent.Source{Name: "plugin history", Path: historyPath(agent.Conversation{ID: r.Session.ID, Home: home(p)})}
	if err := readPluginFile(saved.Path, &history{}); err != nil {
		saved.Problem = err.Error()
	} else {
		saved.Fields = []string{"messages"}
	}
	return []agent.Source{live, saved}
}
