package shell

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reaper/reaper/pkg/proctree"
)

// openTerminal neither makes the terminal reaper's own nor waits for it.
func openTerminal(tty string) (*os.File, error) {
	return os.OpenFile(tty, os.O_WRONLY|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
}

// Line is the state of a terminal device.
type Line struct {
	// Device is its number, as proctree.Process.TTY has it.
	Device uint64
	// Raw is set while a line editor has it, as at a prompt.
	Raw bool
	// Unread is set while it holds keys that no program has taken.
	Unread bool
}

// ReadLine reads the state of the terminal at tty.
func ReadLine(tty string) (Line, error) {
	device, err := proctree.Device(tty)
	if err != nil {
		return Line{}, err
	}
	terminal, err := openTerminal(tty)
	if err != nil {
		return Line{}, err
	}
	defer terminal.Close()
	mode, err := unix.IoctlGetTermios(int(terminal.Fd()), getTermios)
	if err != nil {
		return Line{}, err
	}
	unread, err := unix.IoctlGetInt(int(terminal.Fd()), countUnread)
	return Line{Device: device, Raw: mode.Lflag&unix.ICANON == 0, Unread: unread > 0}, err
}

// AllowInterrupt makes Ctrl-C a signal on the terminal at tty.
func AllowInterrupt(tty string) error {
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
