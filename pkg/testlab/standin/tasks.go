package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

type taskKind string

const (
	shellTask     taskKind = "shell"
	monitorTask   taskKind = "monitor"
	agentTask     taskKind = "subagent"
	scheduledTask taskKind = "scheduled task"
)

// task is work that goes on between turns.
type task struct {
	kind      taskKind
	id, label string
	ctx       context.Context
	cancel    context.CancelFunc
}

func (s *session) addTask(kind taskKind, id, label string) *task {
	t := &task{kind: kind, id: id, label: label}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	s.tasks = append(s.tasks, t)
	return t
}

func (s *session) endTask(id string) bool {
	i := slices.IndexFunc(s.tasks, func(t *task) bool { return t.id == id })
	if i >= 0 {
		s.tasks[i].cancel()
		s.tasks = slices.Delete(s.tasks, i, i+1)
	}
	return i >= 0
}

func (s *session) count(kind taskKind) (n int) {
	for _, t := range s.tasks {
		if t.kind == kind {
			n++
		}
	}
	return n
}

// complete ends a task and tells the model.
func (s *session) complete(t *task) {
	s.endTask(t.id)
	text := fmt.Sprintf("<task-notification>\n<task-id>%s</task-id>\n<status>completed</status>\n<summary>%q completed</summary>\n</task-notification>", t.id, t.label)
	s.queue = append(s.queue, prompt{text, "task_notification"})
}

func (s *session) startCommand(kind taskKind, in toolInput) string {
	t := s.addTask(kind, "b"+randomHex(8), in.Description)
	wait := s.spawn(t.ctx, in.Command, t.id)
	s.later(t.ctx, func() func() {
		wait()
		return func() { s.complete(t) }
	})
	return t.id
}

func (s *session) startAgent(in toolInput) string {
	t := s.addTask(agentTask, "a"+randomHex(16), in.Description)
	log := s.log.subagent(t.id)
	log.add(entry{Message: new(userText(in.Prompt))})
	req := newRequest(s.opts, s.model, log.messages)
	s.later(t.ctx, func() func() {
		reply, err := req.send(t.ctx, log.id, "cli")
		return func() {
			if err == nil {
				log.add(entry{Message: new(assistantBlock(req.Model, reply))})
			}
			s.complete(t)
		}
	})
	return t.id
}

// scheduleWakeup takes any delay, where the real one waits a minute at least.
func (s *session) scheduleWakeup(in toolInput) time.Time {
	delay := time.Duration(in.DelaySeconds) * time.Second
	t := s.addTask(scheduledTask, randomHex(8), fmt.Sprintf("Runs once in %.0fm · %s", delay.Minutes(), in.Prompt))
	s.later(t.ctx, func() func() {
		time.Sleep(delay)
		return func() {
			s.endTask(t.id)
			s.log.add(entry{Type: "system", Subtype: "scheduled_task_fire", TaskID: t.id, TaskKind: "loop"})
			s.queue = append(s.queue, prompt{in.Prompt, "scheduled"})
		}
	})
	return time.Now().Add(delay)
}
