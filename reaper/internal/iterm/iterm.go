// Package iterm opens and closes iTerm2's tabs. Text reaches AppleScript as an
// argument, never as part of a script.
package iterm

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// Hosts reports whether an environment is that of a program in iTerm2.
func Hosts(getenv func(string) string) bool { return getenv("TERM_PROGRAM") == "iTerm.app" }

// OpenTab runs a shell command in a new tab of the current window.
func OpenTab(ctx context.Context, command string) error {
	return run(ctx, `
		tell current window to set opened to (create tab with default profile)
		tell current session of opened to write text (item 1 of argv)`, command)
}

// Close closes the split, and with it a tab that has no other, whose terminal is tty.
func Close(ctx context.Context, tty string) error {
	return run(ctx, `
		repeat with eachWindow in windows
			repeat with eachTab in tabs of eachWindow
				repeat with eachSession in sessions of eachTab
					if tty of eachSession is (item 1 of argv) then
						close eachSession
						return
					end if
				end repeat
			end repeat
		end repeat
		error "no tab has that terminal"`, tty)
}

func run(ctx context.Context, body, argument string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "osascript", "-", argument)
	cmd.Stdin = strings.NewReader("on run argv\ntell application \"iTerm2\"" + body + "\nend tell\nend run\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("iTerm2: %w: %s", err, strings.TrimSpace(string(out)))
	}
	return nil
}
