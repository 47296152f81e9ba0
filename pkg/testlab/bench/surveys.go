package main

import (
	"bytes"
	"fmt"
	"os"
	"time"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

const surveySeconds = "reaper_survey_duration_seconds"

// repeatSurvey returns the median time of a daemon's next surveys, by its own metric.
func repeatSurvey(l *lab.Lab, daemon *lab.Process, surveys int) float64 {
	times := []float64{daemon.Metric(surveySeconds)}
	for len(times) <= surveys {
		l.Until("another survey", func() bool {
			took := daemon.Metric(surveySeconds)
			if took == times[len(times)-1] {
				return false
			}
			times = append(times, took)
			return true
		})
	}
	return median(times[1:])
}

func (b *bench) scale() {
	l, _ := b.lab(0)
	l.Set("survey.every", "200ms")
	surveyWith := func(more, total int) float64 {
		b.start(l, more)
		waitEligible(l, total)
		daemon := l.Daemon()
		defer daemon.Stop()
		return repeatSurvey(l, daemon, 11)
	}
	few, many := surveyWith(50, 50), surveyWith(450, 500)
	b.report("Survey of 500 sessions against 50", many/few, 12, "times", fmt.Sprintf("%.0f and %.0f ms", 1000*many, 1000*few))
}

func (b *bench) transcript() {
	l, agents := b.lab(1)
	l.Set("survey.every", "20ms")
	agents[0].Ask("Go on.")
	daemon := l.Daemon()
	small := repeatSurvey(l, daemon, 51)
	daemon.Stop()

	b.lengthen(agents[0].Transcript(), 3e9)
	start := time.Now()
	daemon = l.StartReaper("run")
	l.Until("the first survey", func() bool { return daemon.Metric(surveySeconds) > 0 })
	first := time.Since(start)
	waitEligible(l, 1)
	large := repeatSurvey(l, daemon, 51)

	b.report("Repeat survey, 3 GB transcript against a small one", large/small, 1.5, "times", fmt.Sprintf("%.1f and %.1f ms", 1000*large, 1000*small))
	b.report("Peak resident with a 3 GB transcript", b.mebibytes(daemon, "VmHWM"), 40, "MiB", fmt.Sprintf("first read in %.0f s", first.Seconds()))
}

// lengthen repeats a transcript's turns, one reply in two grown to 24 kB, until
// it has the size. The lab's clean-up removes it.
func (b *bench) lengthen(path string, size int) {
	text, err := os.ReadFile(path)
	b.check(err)
	var turns []byte
	for line := range bytes.Lines(text) {
		if bytes.Contains(line, []byte(`"message":`)) {
			turns = append(turns, line...)
		}
	}
	block := bytes.Repeat(bytes.ReplaceAll(turns, []byte("Noted."), bytes.Repeat([]byte("Some words. "), 2000)), 100)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	b.check(err)
	for written := 0; written < size; written += len(block) {
		_, err := file.Write(block)
		b.check(err)
	}
	b.check(file.Sync()) // or the daemon's own writes would wait behind it
	b.check(file.Close())
}
