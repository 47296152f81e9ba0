package claude

import (
	"bytes"
	"encoding/json"
	"path/filepath"

	"github.com/reaper/reaper/internal/bounded"
)

const remoteControl = "Remote Control is on, so someone may be using it from elsewhere"

// remoteSetting is a file's say on Remote Control.
type remoteSetting struct {
	AtStartup bool `json:"remoteControlAtStartup"`
}

// remotelyControlled reports whether Remote Control is connected, or a setting
// tells the session to connect. A project's settings cannot.
func (l *look) remotelyControlled() bool {
	// Each source overrides the one before. Claude Code too goes on without one that it cannot read.
	setting := legacyRemoteSetting(l.globalConfig())
	_ = readSmallJSON(filepath.Join(l.entry.home, "settings.json"), &setting)
	readGivenSettings(l.line, l.typedIn(), &setting)
	for _, dir := range managedDirs {
		dropIns, _ := filepath.Glob(filepath.Join(dir, "managed-settings.d", "*.json"))
		for _, path := range append([]string{filepath.Join(dir, "managed-settings.json")}, dropIns...) {
			_ = readSmallJSON(path, &setting)
		}
	}
	return setting.AtStartup || l.entry.BridgeSessionID != ""
}

// globalConfig returns the path of .claude.json, where /config once kept the setting.
func (l *look) globalConfig() string {
	dir := l.entry.home
	if l.own[0].Getenv(homeVariable) == "" {
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, ".claude.json")
}

// legacyRemoteSetting decodes the file only if it must: it grows with each project.
func legacyRemoteSetting(path string) (setting remoteSetting) {
	if data, _ := bounded.ReadFile(path, bounded.Small); bytes.Contains(data, []byte(`"remoteControlAtStartup"`)) {
		_ = json.Unmarshal(data, &setting)
	}
	return setting
}
