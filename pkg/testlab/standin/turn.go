package main

import (
	"context"
	"encoding/json"
	"strings"
	"time"
)

// prompt is a message that waits for its turn.
type prompt struct {
	text   string
	origin string // human, task_notification or scheduled
}

// turn runs from a prompt to the model's last reply.
type turn struct {
	ctx    context.Context
	cancel context.CancelFunc
}

// later runs work off the loop. The function that it returns runs on the loop,
// unless ctx has ended by then.
func (s *session) later(ctx context.Context, work func() func()) {
	go func() {
		then := work()
		s.events <- func() {
			if ctx.Err() == nil {
				then()
			}
		}
	}()
}

func (s *session) startQueued() {
	if s.turn != nil || s.dialog != nil || len(s.queue) == 0 {
		return
	}
	p := s.queue[0]
	s.queue, s.turn = s.queue[1:], &turn{}
	s.turn.ctx, s.turn.cancel = context.WithCancel(context.Background())
	s.noteState()
	if command, ok := strings.CutPrefix(p.text, "!"); ok {
		s.runUserCommand(command)
		return
	}
	if p.origin == "human" {
		s.screen.prompt(p.text)
	}
	s.log.add(entry{Message: new(userText(p.text)), TurnOrigin: p.origin, PermissionMode: s.mode, IsMeta: p.origin == "scheduled"})
	s.log.note(entry{Type: "last-prompt", LastPrompt: p.text})
	s.callModel()
}

func (s *session) callModel() {
	ctx, id := s.turn.ctx, s.log.id
	req := newRequest(s.opts, s.model, s.log.messages)
	for _, server := range s.servers {
		req.Tools = append(req.Tools, toolName{"mcp__" + server.name + "__wait"})
	}
	title, named := s.title, s.name != ""
	s.later(ctx, func() func() {
		if title == "" && !named {
			title = askForTitle(ctx, req, id)
		}
		reply, err := req.send(ctx, id, "cli")
		return func() {
			s.title = title
			s.receive(reply, err)
		}
	})
}

func askForTitle(ctx context.Context, req request, id string) string {
	req.Tools, req.Model = nil, modelID("haiku")
	var answer struct{ Title string }
	if reply, err := req.send(ctx, id, "cli"); err == nil {
		_ = json.Unmarshal([]byte(reply.Text), &answer) // a session can do without one
	}
	return answer.Title
}

func (s *session) receive(reply block, err error) {
	if err != nil {
		m := assistantBlock("<synthetic>", block{Type: "text", Text: err.Error()})
		m.StopReason = "stop_sequence"
		s.log.add(entry{Message: &m, IsAPIErrorMessage: true})
		s.screen.reply(err.Error())
		s.endTurn()
		return
	}
	s.log.add(entry{Message: new(assistantBlock(s.model, reply)), FirstSessionID: s.firstID})
	if reply.Type == "tool_use" {
		s.useTool(reply)
		return
	}
	s.log.add(entry{Type: "system", Subtype: "turn_duration"})
	s.screen.reply(reply.Text)
	s.screen.say(grey("✻ Brewed for 0s · done " + time.Now().Format("3:04 PM")))
	s.endTurn()
}

func (s *session) interrupt(note string) {
	s.log.add(entry{Message: new(userBlock(block{Type: "text", Text: note}))})
	s.screen.result("Interrupted · What should Claude do instead?")
	s.endTurn()
}

func (s *session) endTurn() {
	s.noteState()
	s.turn.cancel()
	s.turn = nil
}

// runUserCommand is !command.
func (s *session) runUserCommand(command string) {
	s.screen.say("! " + command)
	s.runInTurn(command, func(out string) {
		s.log.add(entry{Message: new(userText("<bash-input>" + command + "</bash-input>")), TurnOrigin: "human"})
		s.log.add(entry{Message: new(userText("<bash-stdout>" + out + "</bash-stdout><bash-stderr></bash-stderr>"))})
		s.screen.result(out)
		if s.settings.RespondToBashCommands {
			s.callModel()
		} else {
			s.endTurn()
		}
	})
}
