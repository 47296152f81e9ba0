package lab

import (
	"os/exec"
	"path/filepath"
	"slices"
)

// Worktree makes ~/code/name, a linked worktree of [Lab.Dir] on a branch of that name.
func (l *Lab) Worktree(name string) string {
	l.t.Helper()
	dir := filepath.Join(l.Home, "code", name)
	l.Git(l.Dir, "worktree", "add", "--quiet", dir)
	l.trust(dir)
	return dir
}

// ClaudeOutsideTmux starts an [Idle] agent in dir, on a terminal of its own that
// descends from no tmux server. The pane only relays keys and output. It needs
// util-linux, and reaper sees it only without tmux_sockets, so it is for real
// agents alone, in their namespaces.
func (l *Lab) ClaudeOutsideTmux(dir string, env ...string) *Agent {
	l.t.Helper()
	l.check(checkSealed())
	script, err := exec.LookPath("script")
	l.check(err)
	pane := l.Open(Window{Dir: dir, Command: slices.Concat(
		[]string{"env", "-u", "TMUX", "-u", "TMUX_PANE", "-u", "TERM_PROGRAM"}, env,
		[]string{"sh", "-c", `setsid -f "$0" -q /dev/null && cd / && exec sleep 3600`, script},
	)})
	pane.WaitPrompt()
	pane.Run("claude")

	a := &Agent{Pane: pane, lab: l, configDir: filepath.Join(l.Home, ".claude")}
	a.Until("an agent to start outside tmux", func() bool {
		files, _ := filepath.Glob(filepath.Join(a.configDir, "sessions", "*.json"))
		for _, file := range files {
			if r := readRegistry(file); r.CWD == dir && r.Status != "" && Alive(r.PID) {
				a.PID, a.SessionID = r.PID, r.SessionID
			}
		}
		_, drawn := a.Box()
		return a.PID != 0 && drawn
	})
	a.Become(Idle)
	return a
}
