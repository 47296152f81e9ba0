package lab

import "path/filepath"

// ShellOnAnotherServer starts one more tmux server, which tmux_sockets does not
// name, and opens a shell there.
func (l *Lab) ShellOnAnotherServer(name string) *Pane {
	l.t.Helper()
	s := l.newServer(filepath.Join(l.root, name))
	s.start()
	return s.open(Window{})
}
