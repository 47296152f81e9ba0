package model

import (
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/tmuxctl"
)

// ReadScreen returns what an agent makes of a look at its pane.
func ReadScreen(kind agent.Agent, look tmuxctl.Look) agent.View {
	return kind.ReadScreen(screenOf(look))
}

// Question returns the heading of the question that an agent is asking in its pane, or "".
func Question(kind agent.Agent, look tmuxctl.Look) string {
	if asker, asks := kind.(agent.Asker); asks {
		return asker.Question(screenOf(look))
	}
	return ""
}

func screenOf(look tmuxctl.Look) agent.Screen {
	return agent.Screen{
		Text: look.Screen, Title: look.Title,
		Width: look.Width, Height: look.Height,
		CursorX: look.CursorX, CursorY: look.CursorY, CursorVisible: look.CursorVisible,
	}
}
