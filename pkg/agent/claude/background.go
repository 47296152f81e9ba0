package claude

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/children"
	"github.com/reaper/reaper/pkg/proctree"
)

// part is what a process does for Claude Code's background sessions.
type part int

const (
	noPart part = iota
	// supervisor is the daemon, which starts the hosts.
	supervisor
	// host keeps a terminal for its one child: a worker, which holds a conversation or is spare.
	host
	// viewer is "claude agents" or "claude attach".
	viewer
)

func backgroundPart(p proctree.Detail) part {
	line := parseCommandLine(p.Argv)
	rest := p.Argv[len(line.program):]
	switch {
	case len(rest) == 0:
	case rest[0] == "--bg-pty-host" && (line.isClaude() || line.file() == name+" bg-pty-host"):
		return host
	case !line.isClaude():
	case len(rest) > 1 && rest[0] == "daemon" && rest[1] == "run":
		return supervisor
	case p.TTY != 0 && !slices.Contains(rest, "--json") && slices.Contains([]string{"agents", "attach"}, line.args.Subcommand(subcommands)):
		return viewer
	}
	return noPart
}

const closeView = "close its pane; background sessions go on"

// inspectBackground describes a part of the background sessions. None is ever parked:
// "claude stop" keeps the conversation, but drops a draft and a wakeup without asking,
// and a worker has no pane in which a draft would show.
func inspectBackground(what part, in agent.Input) agent.Session {
	root := in.Tree[0]
	s := agent.Session{InBackground: true, LastActive: root.Started, Launch: agent.Launch{Dir: root.Dir}}
	why := "Claude Code's daemon keeps it ready"
	s.Advice = "stop every background session and close every agents view, and the daemon exits"
	switch s.Title = "Spare background worker"; what {
	case supervisor:
		s.Title, why = "Claude Code's daemon", "it runs the background sessions"
	case viewer:
		s.Title, why = "Claude Code's agents view", "it only shows background sessions, which go on if you close it"
		s.Advice = closeView
	}
	if what == host && len(in.Tree) > 1 {
		worker := in.Tree[1:]
		s.Servers = children.Rules{}.Servers(worker)
		if entry, err := findRegistration(worker[0]); err == nil && !entry.Spare && validID(entry.SessionID) {
			s.Conversation, s.Title, s.Version, s.Launch.Dir = entry.conversation(), entry.Name, entry.Version, entry.Cwd
			s.LastActive, why = latest(root.Started, entry.StatusUpdatedAt.time()), entry.whyInBackground()
			s.Advice = fmt.Sprintf("see with `claude attach %s` that nothing is unsent or scheduled, and then run `claude stop %[1]s`", jobName(entry.JobID))
		}
	}
	s.Skips.Add(agent.Background, "%s", why)
	return s
}

func (r registration) whyInBackground() string {
	switch {
	case r.Status == "waiting":
		return fmt.Sprintf("it runs in Claude Code's daemon, and waits for an answer: `claude attach %s` opens it", jobName(r.JobID))
	case r.Status != "idle":
		return "it is at work in Claude Code's daemon"
	case !r.Unwatched:
		return "it runs in Claude Code's daemon, and is open in a terminal"
	}
	return fmt.Sprintf("it idles in Claude Code's daemon, where a draft cannot be seen; "+
		"`claude stop %s` frees it and keeps the conversation, but no draft or wakeup", jobName(r.JobID))
}

var jobID = regexp.MustCompile(`^[[:xdigit:]]{1,32}$`)

// jobName returns a job's id if it is fit for a command that the user may copy.
func jobName(id string) string {
	if !jobID.MatchString(id) {
		return "ID"
	}
	return id
}
