package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

func (b *bench) list() {
	const sessions, trials = 50, 21
	l, _ := b.lab(sessions)
	l.Daemon()
	waitEligible(l, sessions)
	var times []float64
	for range trials {
		times = append(times, seconds(func() { l.Reaper("list").WantCode(0) }))
	}
	b.report("list, 50 sessions, daemon running", 1000*median(times), 150, "ms", "")
}

func (b *bench) gate() {
	const trials = 101
	l, _ := b.lab(5)
	var gated, bare []float64
	for range trials {
		gated = append(gated, seconds(func() { l.Reaper("gate", "--", "true").WantCode(0) }))
		bare = append(bare, seconds(func() { l.Run("true").WantCode(0) }))
	}
	b.report("What gate adds, with room", 1000*(median(gated)-median(bare)), 30, "ms", fmt.Sprintf("to %.1f", 1000*median(bare)))
}

// exec resumes a parked session with a program that ends at once, so that the session stays parked.
func (b *bench) exec() {
	const trials = 101
	l, agents := b.lab(5)
	l.ParkNow("--idle", "0").WantParked(agents[0])
	var through, bare []float64
	for range trials {
		var result lab.Result
		through = append(through, seconds(func() { result = l.Reaper("exec", "true", agents[0].SessionID) }))
		if result.WantCode(0).Stderr != "" {
			b.Fatalf("exec did not do all of its work: %s", result.Stderr)
		}
		l.WaitReapers()
		bare = append(bare, seconds(func() { l.Run("true").WantCode(0) }))
	}
	b.report("What exec adds to a resume", 1000*(median(through)-median(bare)), 30, "ms", fmt.Sprintf("to %.1f", 1000*median(bare)))
}

func (b *bench) status() {
	const records, trials = 10_000, 21
	l, _ := b.lab(5)
	// Copies are not synced, as stocking each would be.
	first := l.Stock(0, card.Card{Title: "Task"})
	record, err := os.ReadFile(filepath.Join(l.StateDir, "sessions", first, "record.json"))
	b.check(err)
	for n := 1; n < records; n++ {
		id := fmt.Sprintf("%08x%s", n, first[8:])
		dir := filepath.Join(l.StateDir, "sessions", id)
		l.WriteFile("transcripts/"+id+".jsonl", "")
		b.check(os.Mkdir(dir, 0o700))
		b.check(os.WriteFile(filepath.Join(dir, "record.json"), bytes.ReplaceAll(record, []byte(first), []byte(id)), 0o600))
	}
	var times []float64
	for range trials {
		times = append(times, seconds(func() { l.Reaper("status").WantCode(0) }))
	}
	b.report("status, 10,000 records", 1000*median(times), 300, "ms", "")
}
