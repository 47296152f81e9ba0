package claude

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reaper/reaper/internal/bounded"
	"github.com/reaper/reaper/pkg/agent"
)

const exitName = "exit"

// managedDirs hold what an administrator has set, on Linux and on macOS.
var managedDirs = []string{"/etc/claude-code", "/Library/Application Support/ClaudeCode"}

// chooseExit says how the session can be left. The signal asks no question, so it
// will do only when nothing can be hidden.
func (l *look) chooseExit(session *agent.Session) {
	code, obstacle := agent.Worktree, "/exit would remove its worktree"
	if !l.inWorktree() {
		code, obstacle = agent.Unsupported, cmp.Or(l.exitReplaced(), keysRebound(l.entry.home))
	}
	switch session.ExitBySignal = obstacle != ""; {
	case !session.ExitBySignal:
	case session.MayHideWork:
		session.Skips.Add(code, "%s, and a signal might end a schedule from before a /clear or /resume", obstacle)
	case len(session.Doubts) > 0:
		doubt := session.Doubts[0]
		session.Skips.Add(code, "%s, and a signal might end work left by the unknown %s %q", obstacle, doubt.Kind, doubt.Name)
	}
}

// inWorktree reports whether /exit might remove a worktree that Claude Code made.
func (l *look) inWorktree() bool {
	if l.Digest.InWorktree != nil {
		return *l.Digest.InWorktree
	}
	return l.line.args.Has("--worktree") || strings.Contains(l.entry.Cwd, "/.claude/worktrees/")
}

// exitReplaced says why /exit would not run the built-in command, or is "". A
// plugin's commands and those in subfolders have a prefix, and replace nothing.
func (l *look) exitReplaced() string {
	if l.line.args.Has("--disable-slash-commands") {
		return "its commands are turned off"
	}
	if l.Digest.ExitSkill || slices.ContainsFunc(l.commandHomes(), definesExit) {
		return "a command or skill named exit would run in place of /exit"
	}
	return ""
}

// commandHomes returns each folder whose commands and skills the session may have loaded.
func (l *look) commandHomes() []string {
	launchDir := l.Tree[0].Getenv("PWD")
	dirs := slices.Clone(managedDirs)
	for _, arg := range l.line.args {
		if arg.Name == "--add-dir" {
			for _, dir := range arg.Values {
				dirs = append(dirs, resolve(launchDir, dir))
			}
		}
	}
	for _, dir := range []string{l.entry.Cwd, launchDir} {
		for ; filepath.IsAbs(dir) && !slices.Contains(dirs, dir); dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
			if main := mainCheckout(dir); main != "" {
				dirs = append(dirs, main+"/") // not to be taken for a folder whose parents are listed
			}
		}
	}
	homes := []string{l.entry.home}
	for _, dir := range dirs {
		homes = append(homes, filepath.Join(dir, ".claude"))
	}
	return homes
}

// mainCheckout returns the repository of which dir is a linked worktree, or "".
func mainCheckout(dir string) string {
	link, _ := bounded.ReadFile(filepath.Join(dir, ".git"), maxSmallFile) // most often it is missing, or a folder
	main, _, linked := strings.Cut(strings.TrimPrefix(string(link), "gitdir: "), "/.git/worktrees/")
	if !linked {
		return ""
	}
	return resolve(dir, main)
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// definesExit ignores case, as the menu does when it picks what Enter runs.
func definesExit(home string) bool {
	for _, folder := range []string{"commands", "skills"} {
		files, _ := os.ReadDir(filepath.Join(home, folder)) // what we cannot list, the agent cannot load
		for _, file := range files {
			if strings.TrimSuffix(strings.ToLower(file.Name()), ".md") == exitName {
				return true
			}
		}
	}
	return false
}

// neededKeys has the keys that reaper may press, by the contexts in which it
// does, with the actions that leave each as it is by default.
var neededKeys = func() map[string]map[string]string {
	atBox := map[string]string{
		"enter": "chat:submit", "return": "chat:submit", "ctrl+m": "chat:submit",
		"ctrl+u": "", "ctrl+a": "", "ctrl+e": "", "right": "", "delete": "", "del": "",
	}
	atQuestion := func(action string) map[string]string { return map[string]string{"escape": action, "esc": action} }
	return map[string]map[string]string{
		"Global": atBox, "Chat": atBox, "Autocomplete": atBox, "Scroll": atBox,
		"Confirmation": atQuestion("confirm:no"), "Select": atQuestion("select:cancel"),
	}
}()

// keysRebound says why the keys that send, cancel or erase /exit may not work, or is "".
func keysRebound(home string) string {
	var file struct {
		Bindings []struct {
			Context  string            `json:"context"`
			Bindings map[string]string `json:"bindings"`
		} `json:"bindings"`
	}
	if err := readSmallJSON(filepath.Join(home, "keybindings.json"), &file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "its keybindings.json cannot be read"
	}
	for _, block := range file.Bindings {
		for keys, action := range block.Bindings {
			// The first key of a chord waits for the second.
			key, _, chord := strings.Cut(strings.TrimSpace(strings.ToLower(keys)), " ")
			usual, needed := neededKeys[block.Context][strings.Replace(key, "control+", "ctrl+", 1)]
			if needed && (chord || usual == "" || action != usual) {
				return "its keybindings.json changes a key that /exit needs"
			}
		}
	}
	return ""
}
