package resume

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/environ"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// Start is a session that this very process is about to become.
type Start struct {
	// Parked is zero if there is no record.
	model.Parked
	environ.Command
	// Reply is a message that is still to be sent, once the session runs.
	Reply string
}

// differences are the ways in which a session would not be as it was.
type differences struct {
	unrecorded       error
	variables, flags []string
}

// rebuild returns the command for argv, one of a record's command lines, in a process
// that has the variables present. It warns of all that differs.
func rebuild(ctx context.Context, w *world.World, record shelf.Record, argv, present []string, newEnv bool) (environ.Command, differences, error) {
	var d differences
	var e environ.Environment
	e, d.unrecorded = w.Environment(ctx, record.Launch)
	command := environ.Command{Env: present}
	if command.Argv, d.flags = e.Flags().Reveal(argv); !newEnv {
		command.Env, d.variables = e.Restore(present)
		command.Attributes = e.Attributes
	}
	for _, entry := range record.Launch.Env {
		// These say where its conversation is. A relative path may no longer lead there.
		name, _, _ := strings.Cut(entry, "=")
		if value, _ := environ.Lookup(command.Env, name); newEnv || e.Variables == nil || !filepath.IsAbs(value) {
			command.Env = environ.With(command.Env, entry)
		}
	}
	d.warn(w)
	return command, d, findProgram(w, record, &command, present)
}

func (d differences) warn(w *world.World) {
	if d.unrecorded != nil {
		w.Log.Warnf("warning: %v, so it gets this shell's", d.unrecorded)
	}
	if len(d.variables) > 0 {
		w.Log.Warnf("warning: these were held only in memory, and differ in this shell: %s", strings.Join(d.variables, " "))
	}
	if len(d.flags) > 0 {
		w.Log.Warnf("warning: what was given to %s was held only in memory, and is lost", strings.Join(d.flags, " and "))
	}
}

// objection says why the session should not start unwatched, or is "".
func (d differences) objection(kind agent.Agent) string {
	switch accounts := environ.Accounts(d.variables, kind.Traits().AccountPrefixes); {
	case len(accounts) > 0:
		return strings.Join(accounts, ", ") + " would differ, and so might its account or provider"
	case len(d.flags) > 0:
		return "what was given to " + strings.Join(d.flags, " and ") + " is lost"
	case d.unrecorded != nil:
		return d.unrecorded.Error()
	}
	return ""
}

// findProgram sets the command's path. If an update has removed the agent's program,
// the one that is now installed takes its place. Nothing takes a launcher's.
func findProgram(w *world.World, record shelf.Record, command *environ.Command, present []string) error {
	find := func(program string) string {
		return cmp.Or(w.Environments.LookPath(program, command.Env), w.Environments.LookPath(program, present))
	}
	argv := command.Argv
	length := shell.ProgramLength(argv)
	if command.Path = find(argv[0]); length > 1 {
		if _, err := w.Projects.Stat(argv[length-1]); err != nil {
			command.Path = ""
		}
	}
	if command.Path == "" && record.Agent != "" && len(record.Launch.Launcher) == 0 {
		if command.Path = find(record.Agent); command.Path != "" {
			w.Log.Warnf("%s is gone, so %s takes its place", argv[length-1], command.Path)
			command.Argv = slices.Concat([]string{command.Path}, argv[length:])
		}
	}
	if command.Path == "" {
		return fmt.Errorf("%s is not installed, or not on PATH", argv[length-1])
	}
	return nil
}

// withReply puts a session's next message on its command line or, where the agent
// would ignore that, returns it to be sent.
func withReply(w *world.World, argv []string, traits agent.Traits, reply string) (whole []string, toSend string) {
	switch {
	case reply == "":
	case !traits.NoPromptOnResume:
		// Even after "--", Claude Code runs a lone word such as "update" or "purge" as its subcommand.
		if !strings.Contains(reply, " ") {
			reply += " "
		}
		return slices.Concat(argv, []string{"--", reply}), ""
	case w.Getenv("TMUX") == "":
		w.Log.Warnf("warning: outside tmux %s cannot be given a reply, so type it again", traits.Name)
	default:
		toSend = reply
	}
	return argv, toSend
}

// checkCap objects if a session ran under a memory cap, and would have none in group.
func checkCap(ctx context.Context, w *world.World, record shelf.Record, group pressure.Group) error {
	e, _ := w.Environment(ctx, record.Launch) // rebuild reports that
	if e.Cap == "" || (pressure.Scope{Kind: pressure.Cgroup, Name: e.Cap}).Holds(group) || w.Cap(group) != "" {
		return nil
	}
	return fmt.Errorf("%s ran under the memory cap of %s, and would now have none", model.Name(record), e.Cap)
}

// WholeCommand returns the plain command that resumes a session, with its secrets.
func WholeCommand(ctx context.Context, w *world.World, query string) (string, error) {
	record, err := survey.FindRecord(ctx, w, query)
	if err != nil {
		return "", err
	}
	e, _ := w.Environment(ctx, record.Launch) // any flag that it should have had is named as lost
	launch := record.Launch
	argv, lost := e.Flags().Reveal(shell.Launched(launch, launch.Resume))
	differences{flags: lost}.warn(w)
	launch.Resume, launch.Launcher = argv, nil
	return shell.Plain(launch), nil
}
