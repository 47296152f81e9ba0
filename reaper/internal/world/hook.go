//go:build !testhooks

package world

import "github.com/reaper/reaper/pkg/shelf"

// Reached marks a step of a park, at which a test build can be interrupted.
func Reached(string, shelf.Record) {}

func panesOnly() bool { return false }
