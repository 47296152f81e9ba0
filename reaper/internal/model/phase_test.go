package model

import (
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
)

func TestCheckTransition(t *testing.T) {
	first, second := time.Unix(1000, 0), time.Unix(2000, 0)
	is := func(state shelf.State, since time.Time) shelf.Record {
		return shelf.Record{State: state, ParkedAt: since}
	}
	attempt := func(phase shelf.Phase, since time.Time, previous *shelf.Record) shelf.Record {
		return shelf.Record{State: shelf.Parking, ParkedAt: since, Attempt: &shelf.Attempt{Phase: phase, Previous: previous}}
	}
	resumed := is(shelf.Resumed, first)
	for name, test := range map[string]struct {
		from, to shelf.Record
		allowed  bool
	}{
		"a first attempt":                 {shelf.Record{}, attempt(Recorded, first, nil), true},
		"an attempt goes on":              {attempt(Pasting, first, nil), attempt(Ordered, first, nil), true},
		"an attempt turns back":           {attempt(Lingering, first, nil), attempt(Cancelling, first, nil), true},
		"an attempt ends":                 {attempt(Shell, first, nil), is(shelf.Parked, first), true},
		"a resumed session is parked":     {resumed, attempt(Recorded, second, &resumed), true},
		"an attempt is withdrawn":         {attempt(Undone, second, &resumed), resumed, true},
		"an order is forgotten":           {attempt(Ordered, first, nil), attempt(Pasting, first, nil), false},
		"an exit is forgotten":            {attempt(Exited, first, nil), attempt(Erasing, first, nil), false},
		"an attempt replaces another":     {attempt(Ordered, first, nil), attempt(Recorded, second, nil), false},
		"an open attempt is dropped":      {attempt(Ordered, first, nil), is(shelf.Dropped, first), false},
		"an attempt that ended reopens":   {is(shelf.Parked, first), attempt(Shell, first, nil), false},
		"a stale copy undoes a resume":    {resumed, is(shelf.PaneGone, first), false},
		"an archive comes from nowhere":   {shelf.Record{}, resumed, false},
		"a state disagrees with its rest": {shelf.Record{}, is(shelf.Parking, first), false},
	} {
		if err := CheckTransition(test.from, test.to); (err == nil) != test.allowed {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
