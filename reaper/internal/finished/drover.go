package finished

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

const droverTimeout = 20 * time.Second

// HasDrover reports whether Drover is installed.
func HasDrover() bool {
	_, err := exec.LookPath("drover")
	return !errors.Is(err, exec.ErrNotFound)
}

// Drover asks Drover about the Claude Code session id, and returns its veto, or
// "" if it has none. A Drover that fails vetoes; one that is not installed does
// not. It calls many waiting sessions finished, so its consent is never enough.
func Drover(ctx context.Context, id string) (veto string) {
	if !HasDrover() {
		return ""
	}
	reply, err := askDrover(ctx, id)
	if err != nil {
		return fmt.Sprintf("Drover gave no answer: %v", err)
	}
	return reply.veto(id)
}

type lastReply struct {
	ID     string `json:"id"`
	Engine string `json:"engine"`
	Text   string `json:"text"`
	Ask    struct {
		Kind string `json:"kind"`
	} `json:"ask"`
}

func askDrover(ctx context.Context, id string) (lastReply, error) {
	ctx, cancel := context.WithTimeout(ctx, droverTimeout)
	defer cancel()
	request, err := json.Marshal(struct {
		ID string `json:"id"`
	}{id})
	if err != nil {
		return lastReply{}, err
	}
	cmd := exec.CommandContext(ctx, "drover", "op", "sessions.lastReply", string(request))
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return lastReply{}, ctx.Err()
	} else if err != nil {
		return lastReply{}, err
	}
	var reply lastReply
	if json.Unmarshal(out, &reply) != nil {
		return lastReply{}, errors.New("its output is not the JSON expected")
	}
	return reply, nil
}

func (r lastReply) veto(id string) string {
	switch {
	case r.ID != id || r.Engine != "claude":
		return "Drover answered about another session"
	case r.Ask.Kind == "question", r.Ask.Kind == "decision":
		return "Drover sees an open " + r.Ask.Kind
	case r.Ask.Kind != "finished":
		return "Drover does not call the session finished"
	case strings.TrimSpace(r.Text) == "":
		return "Drover found no reply"
	}
	return ""
}
