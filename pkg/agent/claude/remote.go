package claude

import (
	"encoding/json"
	"path/filepath"
	"strings"
)

const remoteControl = "Remote Control is on, so someone may be using it from elsewhere"

// remotelyControlled reports whether Remote Control is connected, or a setting
// tells the session to connect. A project's settings cannot.
func (l *look) remotelyControlled() bool {
	var settings struct {
		AtStartup bool `json:"remoteControlAtStartup"`
	}
	// Each source overrides the one before. Claude Code too goes on without one that it cannot read.
	_ = readSmallJSON(filepath.Join(l.entry.home, "settings.json"), &settings)
	if given := strings.TrimSpace(l.line.value("--settings")); strings.HasPrefix(given, "{") {
		_ = json.Unmarshal([]byte(given), &settings)
	} else if given != "" {
		_ = readSmallJSON(resolve(l.Tree[0].Getenv("PWD"), given), &settings)
	}
	for _, dir := range managedDirs {
		_ = readSmallJSON(filepath.Join(dir, "managed-settings.json"), &settings)
	}
	return settings.AtStartup || l.entry.BridgeSessionID != ""
}
