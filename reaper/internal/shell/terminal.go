package shell

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
)

// openTerminal neither makes the terminal reaper's own nor waits for it.
func openTerminal(tty string) (*os.File, error) {
	return os.OpenFile(tty, os.O_WRONLY|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
}

// editingLine reports whether a line editor has the terminal, as at a prompt.
func editingLine(tty string) bool {
	terminal, err := openTerminal(tty)
	if err != nil {
		return false
	}
	defer terminal.Close()
	mode, err := unix.IoctlGetTermios(int(terminal.Fd()), getTermios)
	return err == nil && mode.Lflag&unix.ICANON == 0
}

// AllowInterrupt makes Ctrl-C work at the prompt of s. zsh adopts the raw mode of a
// program that was killed, and takes Ctrl-C for a plain key from then on.
func AllowInterrupt(s shelf.Shell, tty string) error {
	if name(s.Program) != "zsh" {
		return nil
	}
	terminal, err := openTerminal(tty)
	if err != nil {
		return err
	}
	defer terminal.Close()
	mode, err := unix.IoctlGetTermios(int(terminal.Fd()), getTermios)
	if err != nil || mode.Lflag&unix.ISIG != 0 {
		return err
	}
	mode.Lflag |= unix.ISIG
	return unix.IoctlSetTermios(int(terminal.Fd()), setTermios, mode)
}

// Show writes to a terminal as a program in it would. The shell there reads none of it.
func Show(tty, output string) error {
	terminal, err := openTerminal(tty)
	if err != nil {
		return err
	}
	// Ctrl-S can stop a terminal for good. One that takes no deadline does not block.
	_ = terminal.SetWriteDeadline(time.Now().Add(2 * time.Second))
	_, err = terminal.WriteString(output)
	return errors.Join(err, terminal.Close())
}

// Terminal returns the path of a process's terminal.
func Terminal(p proctree.Process) (string, error) {
	paths, _ := filepath.Glob(terminals) // the pattern is well formed
	for _, path := range paths {
		if device, err := proctree.Device(path); err == nil && device == p.TTY {
			return path, nil
		}
	}
	return "", fmt.Errorf("process %d has no terminal", p.PID)
}
