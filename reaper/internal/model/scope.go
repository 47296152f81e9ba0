package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
)

// Headroom gives a scope's reading as "1.8 of 16.0 GiB free".
func Headroom(scope pressure.Scope) string {
	switch {
	case !scope.Sized:
		return "the kernel reports " + scope.Level.String() + " memory"
	case scope.Headroom() < 0:
		return fmt.Sprintf("%s over %s", units.Size(-scope.Headroom()), units.Size(scope.Limit))
	}
	return units.Share(scope.Headroom(), scope.Limit) + " free"
}

// Reading returns a scope as the attempt log keeps it.
func Reading(scope pressure.Scope) shelf.Reading {
	reading := shelf.Reading{Scope: scope.Name, Level: scope.Level.String()}
	if scope.Sized {
		reading.Headroom, reading.Limit = scope.Headroom(), scope.Limit
	}
	return reading
}

// Tightest returns the scope at the worst level, with the least headroom. There must be one.
func Tightest(scopes []pressure.Scope) pressure.Scope {
	return slices.MinFunc(scopes, func(a, b pressure.Scope) int {
		return cmp.Or(cmp.Compare(b.Level, a.Level), cmp.Compare(a.Headroom(), b.Headroom()))
	})
}
