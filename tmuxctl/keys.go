package tmuxctl

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
)

// Keys are the bytes that a terminal sends for some keys. They can be joined.
type Keys string

// The keys that reaper presses.
const (
	Enter  Keys = "\r"
	Escape Keys = "\x1b"
	Right  Keys = "\x1b[C"
	Delete Keys = "\x1b[3~"
	CtrlA  Keys = "\x01"
	CtrlE  Keys = "\x05"
	CtrlC  Keys = "\x03"
	CtrlU  Keys = "\x15"
)

// Press sends keys to the program in the pane, and to nothing else. Like Paste,
// it returns ErrChanged unless the pane's process, viewers, mode and cursor are
// still as p saw them. tmux checks that and sends in one step.
func (p Pane) Press(ctx context.Context, keys Keys) error {
	// send-keys would drive copy mode, or reach every synchronized pane, and a
	// paste does neither. The keys go as the separator of an empty line, because
	// from 3.7 tmux defuses control characters in the buffer itself.
	var separator []byte
	for _, b := range []byte(keys) {
		separator = fmt.Appendf(separator, `\%03o`, b)
	}
	return p.paste(ctx, `-s "`+string(separator)+`"`, "\n")
}

// Paste gives text to the program in the pane, as a bracketed paste if it takes those.
func (p Pane) Paste(ctx context.Context, text string) error {
	return p.paste(ctx, "-p", text)
}

func (p Pane) paste(ctx context.Context, how, text string) error {
	if p.Dead {
		// A paste into a dead pane crashes the server before tmux 3.4.
		return ErrChanged
	}
	buffer := "reaper-" + rand.Text()
	return p.ifUnchanged(ctx,
		call{args: []string{"load-buffer", "-b", buffer, "-", ";"}, stdin: text},
		"paste-buffer -d "+how+" -b "+buffer+" -t "+p.ID,
		"delete-buffer -b "+buffer+" ; ")
}

// LeaveMode ends copy mode and its kind, unless the pane has changed.
func (p Pane) LeaveMode(ctx context.Context) error {
	return p.ifUnchanged(ctx, call{}, "copy-mode -q -t "+p.ID, "")
}

// Close kills the pane, and with it a window that has no other, unless it has changed.
func (p Pane) Close(ctx context.Context) error {
	return p.ifUnchanged(ctx, call{}, "kill-pane -t "+p.ID, "")
}

// ifUnchanged runs c, and then command if the pane's stamp still holds, or else cleanUp.
func (p Pane) ifUnchanged(ctx context.Context, c call, command, cleanUp string) error {
	c.socket = p.Server.Socket
	c.args = append(c.args, "if-shell", "-F", "-t", p.ID, "#{==:"+stampFormat+","+p.stamp+"}",
		command, cleanUp+"display-message -p "+nonce)
	out, err := c.run(ctx)
	// The user's hooks can print too.
	if strings.Contains(out, nonce) {
		return ErrChanged
	}
	return err
}
