package lab

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Shell is the name of a shell.
type Shell string

// The shells that reaper types into.
const (
	Bash Shell = "bash"
	Zsh  Shell = "zsh"
	Fish Shell = "fish"
	Dash Shell = "dash"
)

// Shells lists them all.
var Shells = []Shell{Bash, Zsh, Fish, Dash}

// Prompt is every shell's prompt, before its final space.
const Prompt = "dev@lab$"

// Window says how to open a pane. The zero value is bash, alone in a new window, in [Lab.Dir].
type Window struct {
	Name  string
	Dir   string
	Shell Shell
	// Command, if set, is the pane's root process, and there is no shell.
	Command []string
	// Env holds NAME=value pairs for the root process.
	Env []string
	// Beside, if set, is split to make the pane.
	Beside *Pane
}

// Pane is a tmux pane.
type Pane struct {
	ID     string // such as %3
	server *server
}

// Pane returns the pane with this id, such as one that reaper opened.
func (l *Lab) Pane(id string) *Pane { return &Pane{id, l.server} }

// Shell opens a window with a shell, and waits for its prompt.
func (l *Lab) Shell(shell Shell) *Pane {
	l.t.Helper()
	return l.Open(Window{Shell: shell})
}

// Open opens a pane without selecting it. If it has a shell, Open waits for the prompt.
func (l *Lab) Open(w Window) *Pane {
	l.t.Helper()
	return l.server.open(w)
}

func (s *server) open(w Window) *Pane {
	s.lab.t.Helper()
	args := []string{"new-window", "-t", Session + ":"}
	if w.Beside != nil {
		args = []string{"split-window", "-t", w.Beside.ID}
	} else if w.Name != "" {
		args = append(args, "-n", w.Name)
	}
	args = append(args, "-d", "-P", "-F", "#{pane_id}", "-c", keepSemicolon(strings.ReplaceAll(cmp.Or(w.Dir, s.lab.Dir), "#", "##")), "env")

	command := w.Command
	if command == nil {
		shell := filepath.Join(s.lab.Bin, string(cmp.Or(w.Shell, Bash)))
		if _, err := exec.LookPath(shell); err != nil {
			s.lab.t.Fatalf("lab: %s is not installed; make test sets it up", filepath.Base(shell))
		}
		command = []string{"SHELL=" + shell, filepath.Base(shell)}
	}
	for _, word := range slices.Concat(w.Env, command) {
		args = append(args, keepSemicolon(word))
	}
	p := &Pane{s.run(args...), s}
	if w.Command == nil {
		p.WaitPrompt()
	}
	return p
}

// keepSemicolon stops tmux from reading a final ; as the end of its command.
func keepSemicolon(word string) string {
	if before, ok := strings.CutSuffix(word, ";"); ok {
		return before + `\;`
	}
	return word
}

// Tmux runs a tmux command with this pane as its target.
func (p *Pane) Tmux(command string, args ...string) string {
	p.server.lab.t.Helper()
	return p.server.run(append([]string{command, "-t", p.ID}, args...)...)
}

// Format expands a tmux format, such as "#{window_name}".
func (p *Pane) Format(format string) string {
	p.server.lab.t.Helper()
	return p.Tmux("display-message", "-p", format)
}

// Exists reports whether the pane is still there.
func (p *Pane) Exists() bool {
	list, _ := p.server.try("", "list-panes", "-a", "-F", "#{pane_id}") // no server, no pane
	return slices.Contains(strings.Fields(list), p.ID)
}

// Select makes this the current pane of its session.
func (p *Pane) Select() {
	p.server.lab.t.Helper()
	p.Tmux("select-window", ";", "select-pane", "-t", p.ID)
}

// Resize sets the size of the pane's window.
func (p *Pane) Resize(columns, rows int) {
	p.server.lab.t.Helper()
	p.Tmux("resize-window", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows))
}

// Kill closes the pane.
func (p *Pane) Kill() {
	p.server.lab.t.Helper()
	p.Tmux("kill-pane")
}

// Keys presses keys by their tmux names, such as "Enter", "Escape" and "C-u".
func (p *Pane) Keys(keys ...string) {
	p.server.lab.t.Helper()
	p.Tmux("send-keys", keys...)
}

// Type sends text as keystrokes.
func (p *Pane) Type(text string) {
	p.server.lab.t.Helper()
	p.Keys("-l", "--", keepSemicolon(text))
}

// Paste sends text as a bracketed paste.
func (p *Pane) Paste(text string) {
	p.server.lab.t.Helper()
	name := rand.Text()
	_, err := p.server.try(text, "load-buffer", "-b", name, "-", ";", "paste-buffer", "-d", "-p", "-b", name, "-t", p.ID)
	p.server.lab.check(err)
}

// Run gives the shell a command line, and does not wait for it.
func (p *Pane) Run(line string) {
	p.server.lab.t.Helper()
	p.Paste(line)
	p.Keys("Enter")
}

// Screen returns the visible text, with wrapped lines joined.
func (p *Pane) Screen() string {
	p.server.lab.t.Helper()
	return trimLines(p.Tmux("capture-pane", "-p", "-J"))
}

// History is Screen with the scrollback above it.
func (p *Pane) History() string {
	p.server.lab.t.Helper()
	return trimLines(p.Tmux("capture-pane", "-p", "-J", "-S", "-"))
}

// Cursor returns the cursor's column and the text of its row.
func (p *Pane) Cursor() (column int, row string) {
	p.server.lab.t.Helper()
	lines := strings.Split(p.Tmux("display-message", "-p", "#{cursor_x} #{cursor_y}", ";", "capture-pane", "-p", "-t", p.ID), "\n")
	var y int
	_, err := fmt.Sscan(lines[0], &column, &y)
	p.server.lab.check(err)
	return column, lines[y+1]
}

// CommandLine returns what follows the last prompt on screen: in a parked pane, the typed command.
func (p *Pane) CommandLine() string {
	p.server.lab.t.Helper()
	screen := p.History()
	at := strings.LastIndex(screen, Prompt)
	if at < 0 {
		return ""
	}
	return strings.TrimSpace(screen[at+len(Prompt):])
}

// Until is [Lab.Until], showing only this pane on failure.
func (p *Pane) Until(what string, condition func() bool) {
	l := p.server.lab
	l.t.Helper()
	l.until(what, condition, func() string { return p.snapshot() + l.logs() })
}

// WaitFor waits for text on the screen.
func (p *Pane) WaitFor(text string) {
	p.server.lab.t.Helper()
	p.Until(fmt.Sprintf("%q on screen", text), func() bool { return strings.Contains(p.Screen(), text) })
}

// WaitPrompt waits for an empty shell prompt at the cursor.
func (p *Pane) WaitPrompt() {
	p.server.lab.t.Helper()
	p.Until("a shell prompt", func() bool {
		column, row := p.Cursor()
		return strings.HasPrefix(row, Prompt) && column == len(Prompt)+1
	})
}

func (p *Pane) snapshot() string {
	screen, err := p.server.try("", "capture-pane", "-p", "-t", p.ID)
	if err != nil {
		screen = err.Error()
	}
	return "--- pane " + p.ID + "\n" + trimLines(screen) + "\n"
}

var trailingSpace = regexp.MustCompile(`(?m) +$`)

func trimLines(screen string) string {
	return strings.TrimRight(trailingSpace.ReplaceAllString(screen, ""), "\n")
}

var (
	plainWord = regexp.MustCompile(`^[\w/.,:-][\w/.,:=@-]*$`)
	unquote   = strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`)
)

// Quote joins words into a command line that means the same in every shell.
func Quote(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + unquote.Replace(word) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
