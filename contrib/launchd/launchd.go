// Package launchd holds reaper's launch agent.
package launchd

import _ "embed" // for go:embed

// Plist is the agent's property list, as a text/template. launchd expands neither
// ~ nor variables, so "reaper service install" fills in each user's paths.
//
//go:embed reaper.plist.tmpl
var Plist string
