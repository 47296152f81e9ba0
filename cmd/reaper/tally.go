package main

import "github.com/reaper/reaper/reaper"

// tally reports on a command that does one thing to many sessions, and goes on past a failure.
type tally struct {
	*app
	did          string
	done, failed int
}

func (a *app) tally(did string) *tally { return &tally{app: a, did: did} }

func (t *tally) add(parked reaper.Parked, err error) {
	if err != nil {
		t.failed++
		t.err.Say("%s: %v", shortID(parked.ID), err)
		return
	}
	t.done++
	t.out.Say("%s %s", t.did, parked.Name())
}

// end says nothing, if there was nothing to do, and fails if anything did.
func (t *tally) end(nothing string) error {
	if t.failed > 0 {
		return errReported
	}
	if t.done == 0 {
		t.out.Say("%s", nothing)
	}
	return nil
}
