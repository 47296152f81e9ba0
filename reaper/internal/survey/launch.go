package survey

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/reaper/internal/environ"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/reaper/internal/world"
)

// completeLaunch adds to a session's way back what its agent cannot know: the shell
// that will take the command, and any launcher. Then it takes the secrets out, so
// that nothing after the survey can show or store them.
func completeLaunch(w *world.World, s *model.Live, now time.Time) {
	s.Origin = s.Tree[0]
	needsLauncher := ""
	if s.Pane != nil {
		hosting, err := shell.Host(s.Tree[0], s.Parents, *s.Pane, w.Environments.Script)
		if s.Shell = hosting.Shell; err != nil {
			s.Skips.Add(agent.UnknownFlag, "%v", err)
		}
		if needsLauncher = cmp.Or(confinement(w, s), hosting.Why); hosting.Why != "" {
			s.Origin = hosting.Wrapper
		}
	}
	if text := launcherOf(w, s); text != "" && len(s.Launch.Resume) > 0 {
		useLauncher(w, s, text, now)
	} else if needsLauncher != "" {
		s.Skips.Add(agent.UnknownFlag, "%s; name the command that starts it in the pane option %s, or in agents.%s.launcher",
			needsLauncher, model.LauncherOption, s.Agent)
	}

	launch := &s.Launch
	if len(launch.Resume) == 0 {
		return
	}
	launch.Resume = s.Withheld.Withhold(launch.Resume, s.ID)
	launch.Fresh, launch.Launcher = s.Withheld.Withhold(launch.Fresh), s.Withheld.Withhold(launch.Launcher)
	launch.Environment = environ.Key(s.ID, s.Origin.ID, len(s.Withheld))
	texts := slices.Concat(launch.Resume, launch.Launcher, launch.Env, []string{launch.Dir})
	if slices.ContainsFunc(texts, func(text string) bool { return !utf8.ValidString(text) }) {
		s.Skips.Add(agent.UnknownFlag, "its directory or command line is not UTF-8, and could not be stored exactly")
	}
}

// confinement says what holds a session in, and would not hold a command typed in its pane.
func confinement(w *world.World, s *model.Live) string {
	server := s.Pane.Server.PID
	if sandbox := w.Environments.Sandbox(s.Process.PID, server); sandbox != "" {
		return "it runs in a sandbox, with " + sandbox
	}
	outside := w.Memory.GroupOf(cmp.Or(s.Shell.Process.PID, server))
	if s.Group() == outside || s.Group() == "" || outside == "" {
		return ""
	}
	// systemd-run names its scopes so, whatever they limit.
	if limit := w.Cap(s.Group()); strings.HasPrefix(path.Base(s.Cgroup), "run-") || limit != "" && limit != w.Cap(outside) {
		return "it runs under a cap of its own"
	}
	return ""
}

func launcherOf(w *world.World, s *model.Live) string {
	configured := w.Settings.Agents[s.Agent].Launcher
	switch {
	case s.Pane == nil:
		return configured
	case model.IsOff(*s.Pane, model.LauncherOption):
		return ""
	}
	return cmp.Or(strings.TrimSpace(s.Pane.Options[model.LauncherOption]), configured)
}

func useLauncher(w *world.World, s *model.Live, text string, now time.Time) {
	root := s.Tree[0]
	launcher, err := shell.ParseLauncher(text, s.Agent, s.Launch.Dir, root, s.Parents)
	if err != nil {
		s.Skips.Add(agent.UnknownFlag, "its launcher cannot be used: %v", err)
		return
	}
	if launcher.Process.ID != root.ID {
		s.Origin = launcher.Process
	}
	if launcher.Args != nil {
		// The launcher will add its own flags again, and those may name files that it makes
		// anew. So the way back is that of an agent which got only what the launcher got.
		for _, word := range root.Argv {
			if !strings.HasPrefix(word, "--dangerously") || slices.Contains(launcher.Args, word) {
				continue
			}
			// A change of mode reaches the transcript only with the next prompt. Until then the screen tells.
			if s.Bypass = word; !slices.Contains(s.Launch.Fresh, word) {
				s.Skips.Add(agent.UnknownFlag, "%s", model.BypassWasLeft(word))
			}
		}
		root.Argv = slices.Concat(root.Argv[:shell.ProgramLength(root.Argv)], launcher.Args)
		input := Input(w, s, now)
		input.Tree = slices.Replace(slices.Clone(s.Tree), 0, 1, root)
		if given := s.Kind.Inspect(input).Launch; len(given.Resume) > 0 {
			s.Launch = given
		}
	}
	s.Launch.Launcher = launcher.Words
}
