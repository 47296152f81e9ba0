package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The flags, by how many values they take. Most are accepted and have no effect.
var (
	switches = strings.Fields(`allow-dangerously-skip-permissions dangerously-skip-permissions ax-screen-reader bare brief
		chrome no-chrome disable-slash-commands exclude-dynamic-system-prompt-sections ide restricted safe-mode
		strict-mcp-config verbose enable-auto-mode continue fork-session print version no-session-persistence`)
	takeOne = strings.Fields(`agent agents append-system-prompt system-prompt system-prompt-snapshot autocompact debug-file
		effort fallback-model plugin-dir plugin-url setting-sources settings system-prompt-file append-system-prompt-file
		model permission-mode name session-id output-format input-format json-schema max-budget-usd`)
	takeOptional = strings.Fields(`debug prompt-suggestions resume worktree remote-control`)
	takeMany     = strings.Fields(`add-dir allowedTools allowed-tools disallowedTools disallowed-tools betas mcp-config tools file`)

	shortFlags = map[string]string{
		"-c": "continue", "-d": "debug", "-n": "name", "-p": "print", "-r": "resume", "-v": "version", "-w": "worktree",
	}
)

// options is a parsed command line.
type options struct {
	flags  map[string][]string
	prompt string
}

func (o options) has(flag string) bool {
	_, ok := o.flags[flag]
	return ok
}

func (o options) value(flag string) string {
	if values := o.flags[flag]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func parseOptions(args []string) (options, error) {
	o := options{flags: map[string][]string{}}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		if arg == "--" {
			o.prompt = strings.Join(args, " ")
			break
		}
		if !strings.HasPrefix(arg, "-") {
			o.prompt = cmp.Or(o.prompt, arg)
			continue
		}
		spelled, inline, hasInline := strings.Cut(arg, "=")
		name := cmp.Or(shortFlags[spelled], strings.TrimPrefix(spelled, "--"))
		if hasInline && slices.Contains(slices.Concat(takeOne, takeOptional, takeMany), name) {
			o.flags[name] = append(o.flags[name], inline)
			continue
		}
		n, err := countValues(name, args)
		if err != nil {
			return o, fmt.Errorf("error: %w '%s'", err, spelled)
		}
		o.flags[name] = append(o.flags[name], args[:n]...)
		args = args[n:]
	}
	return o, nil
}

func countValues(flag string, rest []string) (int, error) {
	plain := 0
	for plain < len(rest) && !strings.HasPrefix(rest[plain], "-") {
		plain++
	}
	switch {
	case slices.Contains(switches, flag):
		return 0, nil
	case slices.Contains(takeOptional, flag):
		return min(plain, 1), nil
	case !slices.Contains(takeOne, flag) && !slices.Contains(takeMany, flag):
		return 0, errors.New("unknown option")
	case len(rest) == 0:
		return 0, errors.New("argument missing for option")
	case slices.Contains(takeMany, flag):
		return max(plain, 1), nil
	}
	return 1, nil
}

// settings is settings.json, overlaid with --settings.
type settings struct {
	TUI                   string
	RespondToBashCommands bool
	Permissions           struct{ Allow []string }
}

func loadSettings(opts options) (settings, error) {
	s := settings{RespondToBashCommands: true}
	if err := decodeArgument(filepath.Join(configDir(), "settings.json"), &s); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	if opts.has("settings") {
		if err := decodeArgument(opts.value("settings"), &s); err != nil {
			return s, fmt.Errorf("invalid --settings: %w", err)
		}
	}
	return s, nil
}

// decodeArgument decodes a flag's value, which is JSON or the name of a file of it.
func decodeArgument[T any](arg string, into *T) (err error) {
	data := []byte(arg)
	if !strings.HasPrefix(arg, "{") {
		if data, err = os.ReadFile(arg); err != nil {
			return err
		}
	}
	return json.Unmarshal(data, into)
}

func configDir() string {
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(os.Getenv("HOME"), ".claude"))
}

// modelID expands an alias such as "sonnet".
func modelID(name string) string {
	if strings.HasPrefix(name, "claude-") {
		return name
	}
	return "claude-" + cmp.Or(name, "opus") + "-5-5"
}
