package logging

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-systemd/v22/journal"
	"github.com/google/go-cmp/cmp"
	"go.uber.org/zap"
)

type stoppedClock struct{}

func (stoppedClock) Now() time.Time                         { return time.Date(2026, 1, 2, 5, 9, 0, 0, time.UTC) }
func (stoppedClock) NewTicker(d time.Duration) *time.Ticker { return time.NewTicker(d) }

func TestText(t *testing.T) {
	var out strings.Builder
	log := newLogger(zap.InfoLevel, textSink(&out, time.TimeOnly)).WithOptions(zap.WithClock(stoppedClock{}))
	log.Debug("Hidden.")
	log.With(zap.String("pane", "%1\u009b")).Warn("The park failed.", zap.Duration("after", time.Second))
	log.Info("Parked 'café', which freed 412 MiB.")
	log.Error("A title: \x1b[2J\r\n05:09:01 Forged\u2028\u202e\x9b")

	want := `05:09:00 WARN The park failed. {"pane": "%1", "after": "1s"}
05:09:00 Parked 'café', which freed 412 MiB.
05:09:00 ERROR A title: ; 05:09:01 Forged �
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestJournal(t *testing.T) {
	var sent []string
	var stderr strings.Builder
	send := func(message string, p journal.Priority, _ map[string]string) error {
		if message == "Refused." {
			return errors.New("the journal is gone")
		}
		sent = append(sent, fmt.Sprint(p, " ", message))
		return nil
	}
	log := newLogger(zap.DebugLevel, journalSink(send, textSink(&stderr, time.TimeOnly))).WithOptions(zap.WithClock(stoppedClock{}))
	log.Debug("a")
	log.Info("b\nc")
	log.Warn("d")
	log.Error("e")
	log.Info("Refused.")

	if diff := cmp.Diff([]string{"7 a", "6 b; c", "4 d", "3 e"}, sent); diff != "" {
		t.Error(diff)
	}
	if got := stderr.String(); got != "05:09:00 Refused.\n" {
		t.Errorf("standard error got %q", got)
	}
}

func TestFileIsPrivateAndBounded(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "reaper.log")
	log, err := New(file, zap.InfoLevel)
	if err != nil {
		t.Fatal(err)
	}
	for range 1500 {
		log.Info(strings.Repeat("x", 1000))
	}
	info, err := os.Stat(file)
	if err != nil {
		t.Fatal(err)
	}
	if info.Size() == 0 || info.Size() > maxFileMiB<<20 || info.Mode() != 0o600 {
		t.Errorf("the log has %d bytes and mode %v", info.Size(), info.Mode())
	}
}

func TestACrashAfterARotationIsInTheCurrentFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "reaper.log")
	stderr, err := openToAppend(path)
	if err != nil {
		t.Fatal(err)
	}
	defer stderr.Close()
	log, err := openBounded(path, stderr)
	if err != nil {
		t.Fatal(err)
	}
	for range 1500 {
		fmt.Fprintln(log, strings.Repeat("x", 1000))
	}
	fmt.Fprint(stderr, "panic: oh")
	if text, err := os.ReadFile(path); len(text) > maxFileMiB<<20 || !strings.HasSuffix(string(text), "x\npanic: oh") {
		t.Errorf("the log has %d bytes, and no crash at their end (%v)", len(text), err)
	}
}

func TestFolderIsNotALog(t *testing.T) {
	if _, err := New(t.TempDir(), zap.InfoLevel); err == nil {
		t.Error("no error")
	}
}
