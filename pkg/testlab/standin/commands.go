package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"syscall"
)

func (s *session) press(k key) {
	switch {
	case s.exitCode != nil:
	case k == key{text: keyCtrlZ}:
		s.suspend()
	case s.dialog != nil:
		s.pressInDialog(k)
	case k == key{text: keyEnter}:
		if strings.TrimSpace(string(s.box.text)) != "" {
			s.submit(strings.TrimSpace(s.box.take()))
		}
	case k == key{text: keyEscape} && s.turn != nil:
		s.interrupt("[Request interrupted by user]")
	case k == key{text: keyShiftTab}:
		modes := []string{"default", "acceptEdits", "plan"}
		s.mode = modes[(slices.Index(modes, s.mode)+1)%len(modes)]
	default:
		s.box.press(k)
	}
}

func (s *session) suspend() {
	s.screen.release()
	fmt.Print("\nClaude Code is suspended. Run `fg` to bring it back.\nTo undo typing, press ctrl+_.\n")
	must(syscall.Kill(0, syscall.SIGTSTP))
}

func (s *session) submit(text string) {
	command, args, _ := strings.Cut(text, " ")
	switch {
	case command == "/exit":
		s.askToExit()
	case command == "/clear":
		s.clear()
	case command == "/model" && args == "":
		s.pickModel()
	case command == "/model":
		s.setModel(args)
	case strings.HasPrefix(command, "/"):
		s.screen.reply("Unknown command: " + command)
	default:
		s.queue = append(s.queue, prompt{text, "human"})
	}
}

// clear starts a new conversation. Tasks carry on, unrecorded in it.
func (s *session) clear() {
	s.log, s.title = newTranscript(newUUID(), workingDir()), ""
	s.noteState()
	s.log.addCommand("clear", "", "")
	s.screen.clear(s.model)
	s.screen.prompt("/clear")
}

func (s *session) setModel(name string) {
	s.model = modelID(name)
	said := "Set model to " + modelLabel(s.model)
	s.log.addCommand("model", name, said)
	s.screen.prompt("/model " + name)
	s.screen.result(said)
}

func (s *session) pickModel() {
	s.dialog = &dialog{
		waitingFor: "dialog open",
		text:       []string{"Select model", "Your pick is the default for new sessions. For other models, use --model."},
		hint:       "s to use this session only · Enter to save · Esc to cancel",
		cancel:     func() { s.log.addCommand("model", "", "Kept model as "+modelLabel(s.model)) },
	}
	for _, name := range []string{"opus", "sonnet", "haiku"} {
		s.dialog.choices = append(s.dialog.choices, choice{modelLabel(modelID(name)), func() { s.setModel(name) }})
	}
}

// modelLabel turns "claude-opus-5-5" into "Opus 5.5".
func modelLabel(id string) string {
	family, number, _ := strings.Cut(strings.TrimPrefix(id, "claude-"), "-")
	family = cmp.Or(family, "?")
	return strings.ToUpper(family[:1]) + family[1:] + " " + strings.ReplaceAll(number, "-", ".")
}

// noteState writes the entries that the real one repeats around every turn.
func (s *session) noteState() {
	if s.name != "" {
		s.log.note(entry{Type: "custom-title", CustomTitle: s.name})
	}
	if s.title != "" {
		s.log.note(entry{Type: "ai-title", AITitle: s.title})
	}
	s.log.note(entry{Type: "permission-mode", PermissionMode: s.mode})
	if s.worktree != nil {
		s.log.note(entry{Type: "worktree-state", WorktreeSession: encode(s.worktree)})
	}
}
