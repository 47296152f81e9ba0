package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// session is the whole state of an interactive run. Only the loop in run touches
// it; other goroutines send functions to events.
type session struct {
	opts     options
	settings settings
	knobs    knobs
	events   chan func()

	log         *transcript
	firstID     string // the id before any /clear
	name, title string
	model, mode string
	worktree    *worktree
	registry    registration
	servers     []mcpServer

	screen   screen
	box      editor
	dialog   *dialog
	turn     *turn
	queue    []prompt
	tasks    []*task
	exitCode *int
}

func openSession(opts options) (s *session, err error) {
	s = &session{opts: opts, events: make(chan func())}
	if s.settings, err = loadSettings(opts); err != nil {
		return nil, err
	}
	if s.knobs, err = applyKnobs(); err != nil {
		return nil, err
	}
	servers, err := loadMCPConfig(opts.flags["mcp-config"])
	if err != nil {
		return nil, err
	}
	if opts.has("resume") {
		if err := s.resume(opts.value("resume")); err != nil {
			return nil, err
		}
	}
	if err := s.enterWorktree(); err != nil {
		return nil, err
	}
	s.name = cmp.Or(opts.value("name"), s.name)
	s.model = modelID(cmp.Or(opts.value("model"), os.Getenv("ANTHROPIC_MODEL"), s.model))
	s.mode = cmp.Or(opts.value("permission-mode"), s.mode, "default")
	if opts.has("dangerously-skip-permissions") {
		s.mode = "bypassPermissions"
	}
	if s.log == nil || opts.has("fork-session") {
		fresh := newTranscript(cmp.Or(opts.value("session-id"), newUUID()), workingDir())
		if s.log != nil {
			fresh.messages = s.log.messages
		}
		s.log = fresh
	}
	s.firstID = s.log.id
	s.registry = newRegistration(s.name)
	s.servers = startMCPServers(servers, s.log.id)
	return s, nil
}

// resume brings back what the real one does: the conversation, its name, model,
// mode, worktree and cron jobs.
func (s *session) resume(id string) (err error) {
	calls := map[string]block{}
	prompted := false
	s.log, err = loadTranscript(id, func(e entry) {
		s.name, s.title = cmp.Or(e.CustomTitle, s.name), cmp.Or(e.AITitle, s.title)
		if e.Type == "permission-mode" && e.PermissionMode != "bypassPermissions" {
			s.mode = e.PermissionMode
		}
		if e.WorktreeSession != nil {
			must(json.Unmarshal(e.WorktreeSession, &s.worktree))
		}
		prompted = prompted || e.TurnOrigin != "" || e.Subtype == "local_command"
		if e.Message != nil {
			s.replay(e, calls)
		}
	})
	if errors.Is(err, fs.ErrNotExist) || err == nil && !prompted {
		return fmt.Errorf("No conversation found with session ID: %s", id) //nolint:staticcheck // the real wording
	}
	return err
}

func (s *session) replay(e entry, calls map[string]block) {
	if e.TurnOrigin == "human" {
		s.screen.prompt(e.Message.Content.text)
	}
	if e.Type == "assistant" && !e.IsAPIErrorMessage {
		s.model = e.Message.Model
	}
	for _, b := range e.Message.Content.blocks {
		switch {
		case b.Type == "tool_use":
			calls[b.ID] = b
		case b.Type == "tool_result" && !b.IsError:
			s.restoreCron(calls[b.ToolUseID], e.ToolUseResult)
		case e.Type == "assistant":
			s.screen.reply(b.Text)
		}
	}
}

func (s *session) run() (int, error) {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGWINCH, syscall.SIGCONT, syscall.SIGUSR1)
	if err := s.screen.open(s.settings.TUI == "fullscreen", s.model); err != nil {
		return 0, err
	}
	go readKeys(os.Stdin, func(keys []key) {
		time.Sleep(s.knobs.lag)
		s.events <- func() {
			for _, k := range keys {
				s.press(k)
			}
		}
	})
	if s.opts.prompt != "" {
		s.submit(s.opts.prompt)
	}
	for s.exitCode == nil {
		s.startQueued()
		s.screen.draw(s.view())
		s.publish()
		select {
		case event := <-s.events:
			event()
		case sig := <-signals:
			s.handleSignal(sig.(syscall.Signal))
		}
	}
	s.screen.draw(s.view()) // the box empties as soon as /exit is taken
	s.shutDown()
	return *s.exitCode, nil
}

func (s *session) handleSignal(sig syscall.Signal) {
	switch {
	case sig == syscall.SIGWINCH:
		s.screen.resize()
	case sig == syscall.SIGCONT:
		must(s.screen.acquire())
	case sig == syscall.SIGUSR1:
		s.queue = append(s.queue, prompt{cmp.Or(os.Getenv("STANDIN_NUDGE"), "carry on"), "scheduled"})
	case s.knobs.fault != refuseExit:
		s.exitCode = new(128 + int(sig))
	}
}

func (s *session) publish() {
	status, waitingFor := "idle", ""
	switch {
	case s.count(agentTask) > 0:
		status = "busy"
	case s.dialog != nil:
		status, waitingFor = "waiting", s.dialog.waitingFor
	case s.turn != nil:
		status = "busy"
	case s.count(shellTask)+s.count(monitorTask) > 0:
		status = "shell"
	}
	s.registry.publish(s.log.id, status, waitingFor)
}
