package tmuxctl

import (
	"context"
	"errors"
	"regexp"
	"strings"
)

var (
	hiddenName  = regexp.MustCompile(`^\w+$`)
	hiddenValue = regexp.MustCompile(`^[\w+/=]*$`)
)

// Hide keeps a value, such as base64, in the server's hidden environment, which no
// pane inherits. The value is in no command line. An empty one removes the variable.
func Hide(ctx context.Context, socket, name, value string) error {
	if !hiddenName.MatchString(name) || !hiddenValue.MatchString(value) {
		return errors.New("tmux: a hidden variable's name or value would need quoting")
	}
	script := "set-environment -g -h " + name + " '" + value + "'\n"
	if value == "" {
		script = "set-environment -g -u " + name + "\n"
	}
	_, err := call{socket: socket, args: []string{"source-file", "-"}, stdin: script}.run(ctx)
	return err
}

// Hidden returns a value that Hide has kept.
func Hidden(ctx context.Context, socket, name string) (string, error) {
	out, err := call{socket: socket, args: []string{"show-environment", "-g", "-h", name}}.run(ctx)
	return strings.TrimSpace(strings.TrimPrefix(out, name+"=")), err
}
