package tmuxctl

import (
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Names, titles and screens can hold any text, and some versions of tmux rewrite
// control characters. So the separators are printable, and cannot be guessed.
var (
	nonce       = rand.Text()[:10]
	recordStart = "<" + nonce + "<"
	fieldEnd    = "|" + nonce + "|"

	validPaneID = regexp.MustCompile(`^%\d+$`)
)

// stampFormat is all that must be unchanged for a key to follow a look.
const stampFormat = "#{pid}/#{pane_id}/#{pane_pid}/#{pane_dead}/#{pane_in_mode}/#{pane_input_off}/#{pane_synchronized}/" +
	"#{window_active_clients}/#{window_zoomed_flag}/#{window_panes}/#{window_linked}/#{==:#{session_windows},1}/" +
	"#{cursor_x}/#{cursor_y}"

// field is one tmux format and the place in a Pane where its value goes.
type field struct {
	format string
	store  func(p *Pane, value string) error
}

// screenFields name a pane, and are what it takes to read its screen.
var screenFields = layout{
	number("#{pid}", func(p *Pane) *int { return &p.Server.PID }),
	number("#{start_time}", func(p *Pane) *int64 { return &p.Server.Started }),
	text("#{pane_id}", func(p *Pane) *string { return &p.ID }),
	text("#{pane_title}", func(p *Pane) *string { return &p.Title }),
	number("#{pane_width}", func(p *Pane) *int { return &p.Width }),
	number("#{pane_height}", func(p *Pane) *int { return &p.Height }),
	number("#{cursor_x}", func(p *Pane) *int { return &p.CursorX }),
	number("#{cursor_y}", func(p *Pane) *int { return &p.CursorY }),
	flag("#{cursor_flag}", func(p *Pane) *bool { return &p.CursorVisible }),
}

var paneFields = slices.Concat(screenFields, layout{
	text("#{session_name}:#{window_index}.#{pane_index}", func(p *Pane) *string { return &p.Target }),
	name("#{session_name}", func(p *Pane) *string { return &p.Session }),
	text("#{session_id}", func(p *Pane) *string { return &p.SessionID }),
	number("#{pane_pid}", func(p *Pane) *int { return &p.PID }),
	flag("#{pane_dead}", func(p *Pane) *bool { return &p.Dead }),
	text("#{pane_tty}", func(p *Pane) *string { return &p.TTY }),
	text("#{pane_start_command}", func(p *Pane) *string { return &p.StartCommand }),
	text("#{default-shell}", func(p *Pane) *string { return &p.DefaultShell }),
	// A zoomed window shows its active pane alone.
	flag("#{?window_active_clients,#{?window_zoomed_flag,#{pane_active},1},0}", func(p *Pane) *bool { return &p.Watched }),
	number("#{?session_attached,,#{?#{&&:#{window_active},#{session_last_attached}},#{session_activity},}}", func(p *Pane) *int64 { return &p.Left }),
	flag("#{&&:#{window_last_flag},#{session_attached}}", func(p *Pane) *bool { return &p.Window.Previous }),
	flag("#{||:#{pane_in_mode},#{pane_input_off}}", func(p *Pane) *bool { return &p.InMode }),
	flag("#{pane_input_off}", func(p *Pane) *bool { return &p.InputOff }),
	flag("#{pane_synchronized}", func(p *Pane) *bool { return &p.Synchronized }),
	flag("#{pane_active}", func(p *Pane) *bool { return &p.Active }),
	text("#{window_id}", func(p *Pane) *string { return &p.Window.ID }),
	text("#{window_layout}", func(p *Pane) *string { return &p.Window.Layout }),
	name("#{window_name}", func(p *Pane) *string { return &p.Window.Name }),
	flag("#{automatic-rename}", func(p *Pane) *bool { return &p.Window.AutoNamed }),
	number("#{window_panes}", func(p *Pane) *int { return &p.Window.Panes }),
	flag("#{window_linked}", func(p *Pane) *bool { return &p.Window.Linked }),
	number("#{e|-:#{session_windows},1}", func(p *Pane) *int { return &p.Window.Siblings }),
	text(stampFormat, func(p *Pane) *string { return &p.stamp }),
})

func text(format string, place func(*Pane) *string) field {
	return field{format, func(p *Pane, value string) error {
		*place(p) = value
		return nil
	}}
}

// unescaper undoes what tmux does to a name. Before 3.5 it escapes "$", and 3.4 does so twice.
var unescaper = strings.NewReplacer(`\\$`, `$`, `\$`, `$`, `\\`, `\`)

// name gives a name as it was set, so that setting it again gives the same one.
func name(format string, place func(*Pane) *string) field {
	return field{format, func(p *Pane, value string) error {
		*place(p) = unescaper.Replace(value)
		return nil
	}}
}

func flag(format string, place func(*Pane) *bool) field {
	return field{format, func(p *Pane, value string) error {
		*place(p) = value != "" && value != "0"
		return nil
	}}
}

// number takes an empty value, which is what a dead pane gives, as zero.
func number[N int | int64](format string, place func(*Pane) *N) field {
	return field{format, func(p *Pane, value string) error {
		if value == "" {
			return nil
		}
		n, err := strconv.ParseInt(value, 10, 64)
		*place(p) = N(n)
		return err
	}}
}

// layout is the fields that one call asks for.
type layout []field

// withOptions returns all that is known of a pane, and the given user options.
func withOptions(options []string) layout {
	fields := slices.Clip(paneFields)
	for _, option := range options {
		fields = append(fields, field{"#{" + option + "}", func(p *Pane, value string) error {
			if p.Options == nil {
				p.Options = make(map[string]string, len(options))
			}
			p.Options[option] = value
			return nil
		}})
	}
	return fields
}

func (fields layout) format() string {
	var format strings.Builder
	format.WriteString(recordStart)
	for _, f := range fields {
		format.WriteString(f.format + fieldEnd)
	}
	return format.String()
}

// parse reads records printed in this format, each perhaps followed by a screen.
func (fields layout) parse(out, socket string) ([]Look, error) {
	records := strings.Split(out, recordStart)[1:]
	looks := make([]Look, len(records))
	for i, record := range records {
		values := strings.Split(record, fieldEnd)
		if len(values) != len(fields)+1 {
			return nil, fmt.Errorf("tmux described a pane with %d fields, not %d", len(values)-1, len(fields))
		}
		look := &looks[i]
		look.Server.Socket = socket
		for j, f := range fields {
			if err := f.store(&look.Pane, values[j]); err != nil {
				return nil, fmt.Errorf("tmux's %s: %w", f.format, err)
			}
		}
		look.Screen = strings.TrimPrefix(values[len(values)-1], "\n")
	}
	return looks, nil
}

func parseOne(out, socket string) (Pane, error) {
	looks, err := paneFields.parse(out, socket)
	if err != nil || len(looks) != 1 {
		return Pane{}, errors.Join(errors.New("tmux did not describe the pane"), err)
	}
	return looks[0].Pane, nil
}
