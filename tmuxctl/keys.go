package tmuxctl

import (
	"context"
	"crypto/rand"
	"strings"
)

// Key is a key, by tmux's name for it.
type Key string

// The keys that reaper presses.
const (
	Enter     Key = "Enter"
	Escape    Key = "Escape"
	Backspace Key = "BSpace"
	Left      Key = "Left"
	Right     Key = "Right"
	CtrlC     Key = "C-c"
	CtrlU     Key = "C-u"
)

var keyBytes = map[Key]string{
	Enter: "\r", Escape: "\x1b", Backspace: "\x7f", Left: "\x1b[D", Right: "\x1b[C", CtrlC: "\x03", CtrlU: "\x15",
}

// Press sends keys to the program in the pane, and to nothing else. Like Paste,
// it returns ErrChanged unless the pane's process, viewers, mode and cursor are
// still as p saw them. tmux checks that and sends in one step.
func (p Pane) Press(ctx context.Context, keys ...Key) error {
	var names, raw strings.Builder
	for _, key := range keys {
		names.WriteString(" " + string(key))
		raw.WriteString(keyBytes[key])
	}
	if p.InMode || p.Synchronized {
		// send-keys would drive copy mode, or reach every pane. A paste does neither.
		return p.paste(ctx, "-r", raw.String())
	}
	return p.ifUnchanged(ctx, call{}, "send-keys -t "+p.ID+names.String(), "")
}

// Paste gives text to the program in the pane, as a bracketed paste if it takes those.
func (p Pane) Paste(ctx context.Context, text string) error {
	return p.paste(ctx, "-p", text)
}

func (p Pane) paste(ctx context.Context, how, text string) error {
	buffer := "reaper-" + rand.Text()
	return p.ifUnchanged(ctx,
		call{args: []string{"load-buffer", "-b", buffer, "-", ";"}, stdin: text},
		"paste-buffer -d "+how+" -b "+buffer+" -t "+p.ID,
		"delete-buffer -b "+buffer+" ; ")
}

// Close kills the pane, and with it a window that has no other, unless it has changed.
func (p Pane) Close(ctx context.Context) error {
	return p.ifUnchanged(ctx, call{}, "kill-pane -t "+p.ID, "")
}

// ifUnchanged runs c, and then command if the pane's stamp still holds, or else cleanUp.
func (p Pane) ifUnchanged(ctx context.Context, c call, command, cleanUp string) error {
	c.socket = p.Server.Socket
	c.args = append(c.args, "if-shell", "-F", "-t", p.ID, "#{==:"+stampFormat+","+p.stamp+"}",
		command, cleanUp+"display-message -p changed")
	out, err := c.run(ctx)
	if err == nil && out != "" {
		return ErrChanged
	}
	return err
}
