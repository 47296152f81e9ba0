package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"github.com/reaper/reaper/pkg/proctree"
)

// Link puts more of the machine's programs on the lab's PATH.
func (l *Lab) Link(programs ...string) {
	l.t.Helper()
	for _, program := range programs {
		path, err := exec.LookPath(program)
		l.check(err)
		if err := os.Symlink(path, filepath.Join(l.Bin, program)); !os.IsExist(err) {
			l.check(err)
		}
	}
}

// StartUp adds a line to the start-up file of a shell, for panes that are opened from now on.
func (l *Lab) StartUp(shell Shell, line string) {
	l.t.Helper()
	name := map[Shell]string{Bash: ".bashrc", Zsh: ".zshrc", Fish: ".config/fish/config.fish", Dash: ".shrc"}[shell]
	text, err := os.ReadFile(filepath.Join(l.Home, name))
	l.check(err)
	l.WriteFile(name, string(text)+line+"\n")
}

// Reboot loses all that the lab holds in memory: tmux, and reaper's runtime directory.
func (l *Lab) Reboot() {
	l.t.Helper()
	l.RestartTmux()
	l.check(os.RemoveAll(filepath.Join(l.root, "tmp", "reaper")))
}

// Inherited is what a process got from whatever started it.
type Inherited struct {
	Dir string
	// Args leave out the program, and Env is sorted.
	Args, Env []string
	Priority  int
	// Umask is "" on macOS.
	Umask string
}

var umaskLine = regexp.MustCompile(`Umask:\s*\d+`)

// Inherited reads the agent's process.
func (a *Agent) Inherited() Inherited {
	a.lab.t.Helper()
	process, err := proctree.Lookup(a.PID)
	a.lab.check(err)
	priority, err := syscall.Getpriority(syscall.PRIO_PROCESS, a.PID)
	a.lab.check(err)
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", a.PID))
	detail := proctree.Describe(process)
	return Inherited{
		Dir: detail.Dir, Args: detail.Argv[1:], Env: slices.Sorted(slices.Values(detail.Env)),
		Priority: priority, Umask: string(umaskLine.Find(status)),
	}
}
