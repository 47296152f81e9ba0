package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// defaultPath returns where the settings file is unless --config names another.
func defaultPath() (string, error) {
	return PathIn(os.Getenv)
}

// PathIn is the default settings file of a reaper that has other variables.
func PathIn(getenv func(string) string) (string, error) {
	return xdgPath(getenv, "XDG_CONFIG_HOME", ".config", "reaper/config.toml")
}

// StateDir returns the folder that the daemon and the commands share.
func StateDir() (string, error) {
	return StateDirIn(os.Getenv)
}

// StateDirIn is StateDir for a reaper that has other variables.
func StateDirIn(getenv func(string) string) (string, error) {
	return xdgPath(getenv, "XDG_STATE_HOME", ".local/state", "reaper")
}

// xdgPath ignores a relative value, as the XDG specification asks: it would mean
// another place in every working directory.
func xdgPath(getenv func(string) string, variable, underHome, name string) (string, error) {
	if dir := getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, name), nil
	}
	home := getenv("HOME")
	if home == "" {
		return "", fmt.Errorf("$HOME is not defined; set it, or %s", variable)
	}
	return filepath.Join(home, underHome, name), nil
}

func expandHome(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("expand %q: %w", path, err)
	}
	return filepath.Join(home, path[1:]), nil
}

// socketPath returns the socket that tmux would use for -S s or, given a bare name, -L s.
func socketPath(s string) (string, error) {
	path, err := expandHome(s)
	switch {
	case err != nil:
		return "", err
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	case strings.Contains(path, "/"):
		return "", fmt.Errorf("%q is a relative path; start it with / or ~/, or give the name that tmux -L takes", s)
	}
	dir := cmp.Or(os.Getenv("TMUX_TMPDIR"), "/tmp")
	return filepath.Abs(filepath.Join(dir, "tmux-"+strconv.Itoa(os.Getuid()), path))
}
