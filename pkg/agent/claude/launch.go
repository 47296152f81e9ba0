package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/flags"
)

// carriedVariables say where a session's files are, and hold no secret.
var carriedVariables = []string{homeVariable, "CLAUDE_CODE_TASK_LIST_ID"}

// pathFlags take paths, or else JSON in place of one.
var pathFlags = strings.Fields(`--add-dir --mcp-config --settings --plugin-dir --debug-file
	--system-prompt-file --append-system-prompt-file`)

// Relaunch returns the way back into c for a session that was started in dir as
// argv, such as a "claude … --resume ID" that another tool stored.
func Relaunch(argv []string, dir string, c agent.Conversation) (agent.Launch, agent.Skips) {
	line := parseCommandLine(argv)
	userHome, _ := os.UserHomeDir() // without one, c.Home is not the default
	if !line.isClaude() {
		return agent.Launch{Dir: dir}, agent.Skips{{Code: agent.UnknownFlag, Detail: "the command does not run claude"}}
	}
	if !validID(c.ID) {
		return agent.Launch{Dir: dir}, agent.Skips{{Code: agent.NoConversation, Detail: "the conversation's id is not valid"}}
	}
	launch, skips := move{from: dir, to: dir, userHome: userHome}.launch(line, c.ID)
	if c.Home != "" && filepath.Clean(c.Home) != defaultHome(userHome) {
		launch.Env = []string{homeVariable + "=" + c.Home}
	}
	if c.Transcript == "" {
		skips.Add(agent.NoConversation, "the conversation has no transcript")
	}
	return launch, skips
}

// launch returns the way back to the session that was looked at.
func (l *look) launch(configured defaults) (agent.Launch, agent.Skips) {
	root := l.Tree[0]
	line, caveats := l.Digest.Choices.respect(asTyped(l.line, root.Getenv("PATH")), configured)
	line.args = line.args.Distinct() // a launcher adds its own each time
	m := move{from: root.Getenv("PWD"), to: cmp.Or(l.entry.Cwd, l.own[0].Dir), userHome: root.Getenv("HOME")}
	launch, skips := m.launch(line, l.conversation.ID)
	launch.Caveats = caveats
	if n := len(launch.Resume); n > 0 && l.unused() {
		launch.Resume[n-2] = "--session-id"
		if given := l.title(); given != "" {
			launch.Resume = slices.Insert(launch.Resume, n-2, "--name", given)
		}
	}
	for _, variable := range carriedVariables {
		value := l.own[0].Getenv(variable)
		if value == "" {
			continue
		}
		if variable == homeVariable {
			value = l.conversation.Home // made absolute
		}
		launch.Env = append(launch.Env, variable+"="+value)
	}
	return launch, skips
}

// unused reports whether the session began empty, and still is. A fork has no
// transcript either, until its first prompt, and nor has a session that cannot save.
func (l *look) unused() bool {
	given := l.line.args.Has("--continue", "--resume", "--from-pr", "--teleport", "--prefill", "--file", "")
	prompted := l.entry.PromptedAt > 0 || l.entry.StatusUpdatedAt.time().Sub(l.entry.StartedAt.time()) > settling
	return l.conversation.Transcript == "" && !given && !prompted && !l.mayHaveSwitched() && !l.inWorktree()
}

// move carries a command from the directory where it was typed, which is "" if
// that is unknown, to the one where its session now works.
type move struct {
	from, to string
	userHome string
}

// launch returns the commands that start line again. They are left out when
// line cannot be replayed.
func (m move) launch(line commandLine, id string) (agent.Launch, agent.Skips) {
	launch, skips := agent.Launch{Dir: m.to}, refusals(line)
	if info, err := os.Stat(m.to); err != nil || !info.IsDir() {
		skips.Add(agent.MissingFile, "its working directory is gone")
	}
	if skips.Has(agent.UnknownFlag) {
		return launch, skips
	}
	again := commandLine{program: slices.Clone(line.program)}
	if file := line.file(); strings.Contains(file, "/") || len(line.program) > 1 {
		var gone agent.Skips
		if again.program[len(again.program)-1] = m.path(file, "its program", &gone); len(gone) > 0 {
			again.program = []string{name} // an update has removed the version that is running
		}
	}
	for _, arg := range line.args {
		if arg.Action == flags.Replay {
			again.args = append(again.args, m.arg(arg, &skips))
		}
	}
	// A word that begins with dashes ends any flag that would take more words.
	launch.Resume = append(again.words(), "--resume", id)
	launch.Fresh = append(again.words(), "--")
	return launch, skips
}

func refusals(line commandLine) agent.Skips {
	var skips agent.Skips
	if line.file() == "" {
		skips.Add(agent.UnknownFlag, "its command line cannot be read")
	}
	for _, arg := range line.args {
		switch {
		case arg.Action == flags.Refuse:
			// A prompt that begins with dashes must not reach the log.
			flag, _, _ := strings.Cut(arg.Name, " ")
			skips.Add(agent.UnknownFlag, "%.48q cannot be replayed", flag)
		case arg.Name == "" && arg.Values[0] == "":
			skips.Add(agent.UnknownFlag, "the program has overwritten its command line")
		}
	}
	if subcommand := line.args.Subcommand(subcommands); subcommand != "" {
		skips.Add(agent.UnknownFlag, "the %s command cannot be replayed", subcommand)
	}
	return skips
}

func (m move) arg(arg flags.Arg, skips *agent.Skips) flags.Arg {
	if !slices.Contains(pathFlags, arg.Name) {
		return arg
	}
	arg.Values = slices.Clone(arg.Values)
	for i, value := range arg.Values {
		if value != "" && !strings.HasPrefix(strings.TrimSpace(value), "{") {
			arg.Values[i] = m.path(value, arg.Name, skips)
		}
	}
	return arg
}

// path returns what names the same file from the new directory. It is left as
// it was typed wherever that still works.
func (m move) path(typed, owner string, skips *agent.Skips) string {
	full, replayed := typed, typed
	switch {
	case typed == "~" || strings.HasPrefix(typed, "~/"):
		full = m.userHome + typed[1:]
	case filepath.IsAbs(typed):
	case !filepath.IsAbs(m.from):
		skips.Add(agent.MissingFile, "the path for %s is relative to a directory that is not known", owner)
		return typed
	default:
		full = filepath.Join(physical(m.from), typed)
		if physical(m.from) != physical(m.to) {
			replayed = full
		}
	}
	// What the shell gave for <(…) went with the process. A debug file is made anew.
	passing := strings.HasPrefix(full, "/dev/fd/") || strings.HasPrefix(full, "/proc/self/")
	if _, err := os.Stat(full); passing || err != nil && owner != "--debug-file" {
		skips.Add(agent.MissingFile, "the path for %s is gone", owner)
	}
	return replayed
}

// physical resolves dir's links, as the kernel does before it follows "..".
func physical(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

// asTyped names the program as a shell would need it. "node /usr/bin/claude" was
// typed as "claude", if that is where searchPath finds it. A "claude" that is found
// only in the folder which npx adds to searchPath needs its whole path.
func asTyped(line commandLine, searchPath string) commandLine {
	script, found := line.file(), lookPath(searchPath)
	switch {
	case len(line.program) == 1 && script == name && inPackageFolder(found):
		line.program = []string{found}
	case len(line.program) < 2 || filepath.Base(script) != name || script == name:
	case found == filepath.Clean(script) && !inPackageFolder(found):
		line.program = []string{name}
	default:
		line.program = []string{script}
	}
	return line
}

// lookPath returns the first claude in searchPath, or "" if that is in a relative folder or there is none.
func lookPath(searchPath string) string {
	for _, dir := range filepath.SplitList(searchPath) {
		candidate := filepath.Join(dir, name)
		if _, err := os.Stat(candidate); err == nil && filepath.IsAbs(candidate) {
			return candidate
		} else if err == nil {
			break
		}
	}
	return ""
}

func inPackageFolder(program string) bool {
	return strings.HasSuffix(program, "/node_modules/.bin/"+name)
}
