package lab

import (
	"bytes"
	"os"
	"time"
)

// Tap is all that is written to a pane, as it comes. It is for benchmarks, where
// polling the screen would take CPU from what is being timed.
type Tap struct {
	lab    *Lab
	pipe   *os.File
	unread []byte
}

// Tap starts one.
func (p *Pane) Tap() *Tap {
	path, pipe := p.server.lab.Pipe()
	p.Tmux("pipe-pane", "exec cat >"+Quote(path))
	return &Tap{lab: p.server.lab, pipe: pipe}
}

// Await returns when text has come.
func (t *Tap) Await(text string) time.Time {
	t.lab.check(t.pipe.SetReadDeadline(time.Now().Add(t.lab.Timeout)))
	for chunk := make([]byte, 64<<10); ; {
		if _, rest, found := bytes.Cut(t.unread, []byte(text)); found {
			t.unread = rest
			return time.Now()
		}
		n, err := t.pipe.Read(chunk)
		if t.unread = append(t.unread, chunk[:n]...); err != nil {
			t.lab.t.Fatalf("waiting for %q after %q: %v", text, t.unread, err)
		}
	}
}
