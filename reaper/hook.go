//go:build !testhooks

package reaper

import "github.com/reaper/reaper/pkg/shelf"

// reached marks a step of the pipeline, at which a test build can be interrupted.
func reached(string, shelf.Record) {}
