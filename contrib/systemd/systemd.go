// Package systemd holds reaper's user unit.
package systemd

import _ "embed" // for go:embed

// Unit is the text of reaper.service.
//
//go:embed reaper.service
var Unit string
