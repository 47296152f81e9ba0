package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

// commands counts the shell commands that have yet to be waited for.
var commands sync.WaitGroup

// spawn starts a shell command as the real one does: in a session of its own,
// with no terminal. The function returned waits for it and gives its output.
func (s *session) spawn(ctx context.Context, command, taskID string) (wait func() string) {
	path := filepath.Join(os.TempDir(), fmt.Sprint("claude-", os.Getuid()), s.log.id, "tasks", taskID+".output")
	must(os.MkdirAll(filepath.Dir(path), 0o700))
	out, err := os.Create(path)
	must(err)
	self, err := os.Executable()
	must(err)

	// The second line keeps the shell from replacing itself with the command.
	cmd := exec.CommandContext(ctx, "bash", "-c", command+"\nexit $?")
	cmd.Env = append(childEnv(s.log.id), fmt.Sprint("CLAUDE_PID=", os.Getpid()), "CLAUDE_CODE_CHILD_SESSION=1", "CLAUDE_CODE_EXECPATH="+self)
	cmd.Stdout, cmd.Stderr = out, out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	must(errors.Join(cmd.Start(), out.Close()))
	commands.Add(1)
	return func() string {
		defer commands.Done()
		_ = cmd.Wait() // the output says what went wrong
		text, _ := os.ReadFile(path)
		return strings.TrimSpace(string(text))
	}
}

func (s *session) runInTurn(command string, then func(output string)) {
	wait := s.spawn(s.turn.ctx, command, "b"+randomHex(8))
	s.later(s.turn.ctx, func() func() {
		out := wait()
		return func() { then(out) }
	})
}

func childEnv(sessionID string) []string {
	return append(os.Environ(), "CLAUDECODE=1", "CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_CODE_SESSION_ID="+sessionID)
}

type mcpConfig struct {
	MCPServers map[string]struct {
		Command string
		Args    []string
		Env     map[string]string
	}
}

func loadMCPConfig(args []string) (config mcpConfig, err error) {
	for _, arg := range args {
		if err := decodeArgument(arg, &config); err != nil {
			return config, fmt.Errorf("Error: Invalid MCP configuration:\n%w", err) //nolint:staticcheck // the real wording
		}
	}
	return config, nil
}

type mcpServer struct {
	name    string
	process *os.Process
	sockets []*os.File // our ends of its standard input, output and error
	exited  chan struct{}
}

// startMCPServers starts each in our process group, on sockets. One that fails is left out.
func startMCPServers(config mcpConfig, sessionID string) (servers []mcpServer) {
	for name, c := range config.MCPServers {
		cmd := exec.Command(c.Command, c.Args...)
		cmd.Env = childEnv(sessionID)
		for variable, value := range c.Env {
			cmd.Env = append(cmd.Env, variable+"="+value)
		}
		ours, theirs := socketPairs(3)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
		err := cmd.Start()
		closeAll(theirs)
		if err != nil {
			closeAll(ours)
			continue
		}
		server := mcpServer{name, cmd.Process, ours, make(chan struct{})}
		go func() {
			_ = cmd.Wait() // how it ended does not matter
			close(server.exited)
		}()
		servers = append(servers, server)
	}
	return servers
}

// stop asks the server to end. One that will not is left behind.
func (m mcpServer) stop() {
	closeAll(m.sockets)
	_ = m.process.Signal(syscall.SIGTERM) // it may have gone already
	select {
	case <-m.exited:
	case <-time.After(2 * time.Second):
	}
}

func socketPairs(n int) (ours, theirs []*os.File) {
	for range n {
		fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
		must(err)
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
		ours, theirs = append(ours, os.NewFile(uintptr(fds[0]), "mcp")), append(theirs, os.NewFile(uintptr(fds[1]), "mcp"))
	}
	return ours, theirs
}

func closeAll(files []*os.File) {
	for _, f := range files {
		must(f.Close())
	}
}
