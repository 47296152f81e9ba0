package opencode

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/reaper/reaper/internal/bounded"
)

//go:embed plugin.js
var pluginSource []byte

// pluginFile lies beside the settings. The "plugins" folder would not do, since
// opencode loads what is there into its server, and not its TUI.
const pluginFile = "reaper.js"

// changes are the files that were written or deleted.
type changes []string

// InstallPlugin writes reaper's plugin to this user's opencode settings folder,
// or brings it up to date, and lists it in tui.json or tui.jsonc. The rest of
// that file stays as it is. opencode loads the plugin when it next starts.
func (Agent) InstallPlugin() ([]string, error) {
	var change changes
	dir, settings, err := readSettings()
	if err != nil {
		return change, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return change, err
	}
	plugin := filepath.Join(dir, pluginFile)
	if err := checkOurs(plugin); err != nil {
		return change, err
	}
	if err := change.write(plugin, pluginSource); err != nil {
		return change, err
	}
	if slices.ContainsFunc(settings, (*settingsFile).listsPlugin) {
		return change, nil
	}
	target := settings[len(settings)-1]
	target.addPlugin()
	err = change.write(target.path, target.bytes())
	return change, err
}

// RemovePlugin undoes [Agent.InstallPlugin].
func (Agent) RemovePlugin() ([]string, error) {
	var change changes
	dir, settings, err := readSettings()
	if err != nil {
		return change, err
	}
	for _, file := range settings {
		if !file.listsPlugin() {
			continue
		}
		file.removePlugin()
		if err := change.write(file.path, file.bytes()); err != nil {
			return change, err
		}
	}
	plugin := filepath.Join(dir, pluginFile)
	if err := checkOurs(plugin); err != nil {
		return change, err
	}
	if err := os.Remove(plugin); err == nil {
		change = append(change, plugin)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return change, err
	}
	return change, nil
}

// checkOurs refuses a file of the user's that happens to have the plugin's name.
func checkOurs(path string) error {
	data, err := bounded.ReadFile(path, bounded.Small)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && !bytes.HasPrefix(data, []byte("// reaper's plugin")) {
		return fmt.Errorf("%s is not reaper's plugin: move it, and try again", path)
	}
	return err
}

// readSettings returns opencode's folder and the TUI settings in it, all of
// which it loads. Where there are none, it returns a tui.json yet to be written.
func readSettings() (dir string, files []*settingsFile, err error) {
	base := os.Getenv("XDG_CONFIG_HOME")
	if base == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", nil, err
		}
		base = filepath.Join(home, ".config") // on macOS too
	}
	dir = filepath.Join(base, name)
	for _, path := range []string{filepath.Join(dir, "tui.json"), filepath.Join(dir, "tui.jsonc")} {
		data, err := bounded.ReadFile(path, bounded.Small)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return "", nil, err
		}
		file, err := parseSettings(path, data)
		if err != nil {
			return "", nil, fmt.Errorf("%s was left as it is: %w", path, err)
		}
		files = append(files, file)
	}
	if len(files) > 0 {
		return dir, files, nil
	}
	file, err := parseSettings(filepath.Join(dir, "tui.json"), nil)
	return dir, []*settingsFile{file}, err
}

// write replaces a file atomically, unless it holds data already. It keeps the
// file's mode, and writes through a link, such as a dotfiles manager makes.
func (c *changes) write(path string, data []byte) error {
	if old, err := bounded.ReadFile(path, bounded.Small); err == nil && bytes.Equal(old, data) {
		return nil
	}
	target := path
	if _, err := os.Lstat(path); err == nil {
		if target, err = filepath.EvalSymlinks(path); err != nil {
			return fmt.Errorf("%s is a link that leads nowhere: %w", path, err)
		}
	}
	if err := renameio.WriteFile(target, data, 0o600); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	*c = append(*c, path)
	return nil
}
