package selftest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/renameio/v2"
	"golang.org/x/term"
)

const (
	// reaper is the stand-in when it is run by this name with this variable set.
	standInName     = "claude"
	standInVariable = "REAPER_SELF_TEST"

	conversationID = "5e1f7e57-0000-4000-8000-000000000001"
	// These prompts start a child process, and end it.
	startWork = "start the build"
	stopWork  = "stop the build"
)

// heard and remembering make the stand-in's reply.
func heard(prompt string) string      { return fmt.Sprintf("Heard %q.", prompt) }
func remembering(first string) string { return fmt.Sprintf(" We began with %q.", first) }

// IsStandIn reports whether this process was started to play the agent.
func IsStandIn() bool {
	return filepath.Base(os.Args[0]) == standInName && os.Getenv(standInVariable) != ""
}

// standIn is the least of Claude Code that reaper takes for it: an input box, an
// entry in the registry and a transcript. It calls no model.
type standIn struct {
	home, dir string
	started   time.Time
	width     int
	// first is the conversation's first prompt, and leaf its newest entry.
	first, leaf string
	reply       string
	work        *exec.Cmd
}

// PlayStandIn runs the stand-in until /exit, or until its terminal is gone.
func PlayStandIn() (err error) {
	s := &standIn{home: os.Getenv("HOME"), started: time.Now()}
	if s.dir, err = os.Getwd(); err != nil {
		return err
	}
	if slices.Equal(os.Args[1:], []string{"--resume", conversationID}) {
		if err := s.load(); err != nil {
			return err
		}
	}
	if s.width, _, err = term.GetSize(0); err != nil {
		return err
	}
	cooked, err := term.MakeRaw(0)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	fmt.Print(ansi.SetModeBracketedPaste)
	err = s.converse(ctx)
	fmt.Print(ansi.ResetModeBracketedPaste + "\r\n\n\n\nResume this session with:\r\nclaude --resume " + conversationID + "\r\n")
	return errors.Join(err, term.Restore(0, cooked), os.Remove(registryFile(s.home, os.Getpid())))
}

func (s *standIn) converse(ctx context.Context) error {
	s.draw("")
	if err := s.register(); err != nil {
		return err
	}
	var typed string
	for keys := bufio.NewReader(os.Stdin); ; {
		key, _, err := keys.ReadRune()
		switch {
		case err != nil:
			return err
		case key == '\r' && typed == "/exit":
			return nil
		case key == '\r':
			if err := s.answer(ctx, typed); err != nil {
				return err
			}
			typed = ""
		case key >= ' ' || key == ansi.ESC:
			typed = strings.TrimSuffix(strings.TrimSuffix(typed+string(key), ansi.BracketedPasteStart), ansi.BracketedPasteEnd)
		}
		if keys.Buffered() == 0 {
			s.draw(typed)
		}
	}
}

func (s *standIn) draw(typed string) {
	rule := strings.Repeat("─", s.width)
	rows := []string{"A stand-in for an agent, run by reaper's self-test.", "", s.reply, "", rule, "❯\u00a0" + typed, rule, "  ? for shortcuts"}
	const boxRow = 6
	fmt.Print(ansi.CursorHomePosition + strings.Join(rows, "\r\n"+ansi.EraseEntireLine) + ansi.EraseScreenBelow + ansi.CursorPosition(len(typed)+3, boxRow))
}

func (s *standIn) answer(ctx context.Context, prompt string) error {
	var err error
	switch {
	case prompt == startWork:
		s.work = exec.CommandContext(ctx, "sleep", "600")
		err = s.work.Start()
	case prompt == stopWork && s.work != nil:
		err = s.work.Process.Kill()
		_ = s.work.Wait() // it says only that the child was killed
	}
	s.first = cmp.Or(s.first, prompt)
	s.reply = heard(prompt) + remembering(s.first)
	return errors.Join(err, s.record("user", prompt, ""), s.record("assistant", s.reply, "end_turn"))
}

// entry is a line of the transcript.
type entry struct {
	Parent    string    `json:"parentUuid,omitempty"`
	Type      string    `json:"type"`
	Message   message   `json:"message"`
	UUID      string    `json:"uuid"`
	Timestamp time.Time `json:"timestamp"`
	SessionID string    `json:"sessionId"`
}

type message struct {
	Content    string `json:"content"`
	StopReason string `json:"stop_reason,omitempty"`
}

func (s *standIn) transcript() string {
	return filepath.Join(s.home, ".claude", "projects", "self-test", conversationID+".jsonl")
}

func (s *standIn) record(role, text, stopReason string) error {
	if err := os.MkdirAll(filepath.Dir(s.transcript()), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(s.transcript(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	e := entry{s.leaf, role, message{text, stopReason}, rand.Text(), time.Now().UTC(), conversationID}
	s.leaf = e.UUID
	return errors.Join(json.NewEncoder(file).Encode(e), file.Close())
}

func (s *standIn) load() error {
	data, err := os.ReadFile(s.transcript())
	for line := range bytes.Lines(data) {
		var e entry
		err = errors.Join(err, json.Unmarshal(line, &e))
		s.first, s.leaf = cmp.Or(s.first, e.Message.Content), e.UUID
	}
	return err
}

func registryFile(home string, pid int) string {
	return filepath.Join(home, ".claude", "sessions", strconv.Itoa(pid)+".json")
}

// registeredPID returns the pid of the stand-in that is running in home, or 0.
func registeredPID(home string) int {
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(registryFile(home, 0)), "*.json"))
	pid, _ := strconv.Atoi(strings.TrimSuffix(filepath.Base(cmp.Or(files...)), ".json"))
	return pid
}

func (s *standIn) register() error {
	data, err := json.Marshal(struct {
		PID             int    `json:"pid"`
		SessionID       string `json:"sessionId"`
		Dir             string `json:"cwd"`
		Kind            string `json:"kind"`
		Entrypoint      string `json:"entrypoint"`
		Status          string `json:"status"`
		StartedAt       int64  `json:"startedAt"`
		StatusUpdatedAt int64  `json:"statusUpdatedAt"`
	}{os.Getpid(), conversationID, s.dir, "interactive", "cli", "idle", s.started.UnixMilli(), s.started.UnixMilli()})
	path := registryFile(s.home, os.Getpid())
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600)
}
