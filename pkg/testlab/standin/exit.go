package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// detachedVar marks the process that carries a session on in the background.
const detachedVar = "STANDIN_DETACHED"

// askToExit is /exit.
func (s *session) askToExit() {
	if s.knobs.fault == refuseExit {
		return
	}
	if len(s.tasks) == 0 {
		s.askAboutWorktree()
		return
	}
	text := []string{"Background work is running", "The following will stop when you exit:", ""}
	for _, t := range s.tasks {
		text = append(text, string(t.kind)+" · "+t.label)
	}
	s.askBeforeExit(text,
		choice{"Exit and stop tasks", s.askAboutWorktree},
		choice{"Move to background and exit", func() { s.knobs.fault = moveToBackground; s.exit() }},
		choice{"Stay", s.stay})
}

func (s *session) askAboutWorktree() {
	if s.worktree == nil {
		s.exit()
		return
	}
	keep := func() { s.leaveWorktree(false); s.exit() }
	remove := func() { s.leaveWorktree(true); s.exit() }
	dirty := s.worktree.uncommitted()
	if dirty == 0 && s.name == "" {
		remove()
		return
	}
	s.askBeforeExit(
		[]string{"Exiting worktree session", "You have " + plural(dirty, "uncommitted file") + ". These will be lost if you remove the worktree."},
		choice{"Keep worktree    Stays at " + s.worktree.Path, keep},
		choice{"Remove worktree  All changes and commits will be lost.", remove})
}

func (s *session) askBeforeExit(text []string, choices ...choice) {
	s.screen.prompt("/exit")
	s.dialog = &dialog{waitingFor: "dialog open", text: text, choices: choices, hint: "Enter to confirm · Esc to cancel", cancel: s.stay}
}

func (s *session) stay() { s.log.addCommand("exit", "", "(no content)") }

func (s *session) exit() {
	s.log.addCommand("exit", "", "Catch you later!")
	s.exitCode = new(0)
}

func (s *session) shutDown() {
	time.Sleep(s.knobs.delay)
	if s.turn != nil {
		s.turn.cancel()
	}
	for _, t := range s.tasks {
		t.cancel()
	}
	commands.Wait()
	s.screen.release()
	if len(s.log.messages) > 0 {
		s.noteState()
		started := s.registry.StartedAt
		s.log.note(entry{Type: "cost-state", StartTime: started, TotalDuration: time.Now().UnixMilli() - started})
		id := s.log.id
		if s.knobs.fault == misnameSession {
			id = "00000000-0000-4000-8000-000000000000"
		}
		fmt.Printf("\nResume this session with:\nclaude --resume %s\n", id)
	}
	for _, server := range s.servers {
		server.stop()
	}
	switch {
	case s.knobs.fault == shrinkTranscript:
		s.shrink()
	case s.knobs.fault == moveToBackground && *s.exitCode == 0:
		s.detach()
	}
	_ = os.Remove(s.registry.path()) // a test may have removed it
}

// shrink cuts the file in place, so that a hard link to it shrinks too.
func (s *session) shrink() {
	data, err := os.ReadFile(s.log.path)
	must(err)
	must(os.Truncate(s.log.path, int64(bytes.LastIndexByte(data[:len(data)/4], '\n')+1)))
}

// detach starts a process that holds the session, and waits until it has registered.
func (s *session) detach() {
	self, err := os.Executable()
	must(err)
	cmd := exec.Command(self, "--resume", s.log.id)
	cmd.Env = append(os.Environ(), detachedVar+"=1", "STANDIN_EXIT=")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	ready, err := cmd.StdoutPipe()
	must(err)
	must(cmd.Start())
	_, err = ready.Read(make([]byte, 1))
	must(err)
}

func (s *session) runDetached() int {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGTERM)
	s.registry.Kind, s.registry.Tmux = "bg", ""
	s.publish()
	fmt.Println()
	<-ended
	must(os.Remove(s.registry.path()))
	return 128 + int(syscall.SIGTERM)
}
