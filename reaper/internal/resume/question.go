package resume

import (
	"context"
	"fmt"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// checkQuestion fails if an agent that has just been started in a pane is asking
// something. Nobody is there to answer, so waiting would only waste the caller's time.
func checkQuestion(ctx context.Context, w *world.World, kind agent.Agent, pane tmuxctl.Ref) error {
	if _, asks := kind.(agent.Asker); !asks {
		return nil
	}
	look, _ := w.Look(ctx, pane) // no screen, no question
	return unanswered(kind, look)
}

func unanswered(kind agent.Agent, look tmuxctl.Look) error {
	if question := model.Question(kind, look); question != "" {
		return fmt.Errorf("it is waiting for an answer in the pane %s: %q", look.Target, question)
	}
	return nil
}
