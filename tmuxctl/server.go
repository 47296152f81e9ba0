// Package tmuxctl is tmux as typed operations. It knows nothing of agents.
//
// Every call has a deadline. Text from outside reaches tmux as a buffer or as an
// escaped argument, never as a command or a format.
package tmuxctl

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// The failures that callers tell from a tmux that is merely not working.
var (
	ErrNoServer = errors.New("no tmux server is running")
	ErrPaneGone = errors.New("the pane is gone")
	// ErrChanged means that nothing was sent, because the pane is no longer as it was seen.
	ErrChanged = errors.New("the pane changed")
)

const (
	callTimeout = 5 * time.Second
	// A new server answers only once it has run its configuration, plugins and all.
	startTimeout = time.Minute
)

// Server is one run of a tmux server. A restarted server has the same socket
// and hands out the same pane ids, but differs in the rest.
type Server struct {
	Socket  string `json:"socket"`
	PID     int    `json:"pid"`
	Started int64  `json:"started"`
}

// Version returns the version of the tmux on PATH, such as "3.3a".
func Version(ctx context.Context) (string, error) {
	out, err := call{args: []string{"-V"}}.run(ctx)
	return strings.TrimPrefix(strings.TrimSpace(out), "tmux "), err
}

// call is one run of the tmux client.
type call struct {
	socket string
	args   []string
	stdin  string
	// path is the PATH for a process that the call starts: tmux takes the client's.
	path string
	// timeout is callTimeout if it is zero.
	timeout time.Duration
}

func (c call) run(ctx context.Context) (string, error) {
	timeout := cmp.Or(c.timeout, callTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("tmux did not answer within %v", timeout))
	defer cancel()

	// Without -u, tmux prints "_" for all that is not ASCII unless the locale is UTF-8.
	cmd := exec.CommandContext(ctx, "tmux", append([]string{"-u", "-S", c.socket}, c.args...)...)
	// A client hands its pipes to the server, so a hung server keeps them open.
	cmd.WaitDelay = time.Second
	// A terminal's Ctrl-C is for reaper, which finishes what it is doing.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	if c.path != "" {
		cmd.Env = append(os.Environ(), "PATH="+c.path)
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr

	err := cmd.Run()
	switch {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case stderr.Len() == 0:
		return "", fmt.Errorf("tmux: %w", err)
	}
	return stdout.String(), explain(strings.TrimSpace(stderr.String()))
}

// explain turns tmux's complaint into an error.
func explain(complaint string) error {
	switch {
	case strings.HasPrefix(complaint, "no server running"),
		strings.HasPrefix(complaint, "error connecting") && strings.HasSuffix(complaint, "(No such file or directory)"):
		return ErrNoServer
	// The second is from a server without sessions, as "exit-empty off" allows.
	case strings.Contains(complaint, "can't find pane"), strings.Contains(complaint, "no current target"):
		return ErrPaneGone
	}
	return fmt.Errorf("tmux: %s", complaint)
}

// literal keeps an argument from ending its command, as a final ";" would.
func literal(arg string) string {
	if rest, found := strings.CutSuffix(arg, ";"); found {
		return rest + `\;`
	}
	return arg
}

var hashes = regexp.MustCompile(`#+\[?`)

// unexpanded is literal for an argument that tmux reads as a format. There "##"
// is one "#", except before "[", where any number stay as they are.
func unexpanded(arg string) string {
	return literal(hashes.ReplaceAllStringFunc(arg, func(run string) string {
		if strings.HasSuffix(run, "[") {
			return run
		}
		return run + run
	}))
}

// Current returns the socket and the session id that an environment names, or ""
// outside tmux.
func Current(getenv func(string) string) (socket, sessionID string) {
	socket, _, sessionID = current(getenv)
	return socket, sessionID
}

// CurrentServer returns the socket and the pid of the server that an environment
// names, or "" and 0 outside tmux.
func CurrentServer(getenv func(string) string) (socket string, pid int) {
	socket, pid, _ = current(getenv)
	return socket, pid
}

func current(getenv func(string) string) (socket string, pid int, sessionID string) {
	// $TMUX is "socket,server pid,session number", and the socket may hold commas.
	parts := strings.Split(getenv("TMUX"), ",")
	if len(parts) < 3 {
		return "", 0, ""
	}
	pid, _ = strconv.Atoi(parts[len(parts)-2]) // no server has the pid 0
	return strings.Join(parts[:len(parts)-2], ","), pid, "$" + parts[len(parts)-1]
}
