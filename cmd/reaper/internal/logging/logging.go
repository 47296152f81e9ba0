// Package logging builds the daemon's logger. A message is a whole sentence, and
// always one line, whatever a title or a path inside it holds.
package logging

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/journal"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/reaper/reaper/internal/plain"
)

// New returns a logger that writes to file, keeping it bounded. If file is "" it
// writes to standard error, or to the journal where that is what stands behind it.
func New(file string, level zapcore.Level) (*zap.Logger, error) {
	if file != "" {
		w, err := openBounded(file, os.Stderr)
		if err != nil {
			return nil, fmt.Errorf("open the log: %w", err)
		}
		return newLogger(level, textSink(w, time.DateTime)), nil
	}
	stderr := textSink(os.Stderr, time.TimeOnly)
	if isJournal, _ := journal.StderrIsJournalStream(); isJournal {
		return newLogger(level, journalSink(journal.Send, stderr)), nil
	}
	return newLogger(level, stderr), nil
}

// sink delivers one entry, whose message is already safe to show.
type sink func(zapcore.Entry) error

func textSink(w io.Writer, timeLayout string) sink {
	locked := zapcore.Lock(zapcore.AddSync(w))
	return func(e zapcore.Entry) error {
		label := ""
		if e.Level != zapcore.InfoLevel {
			label = e.Level.CapitalString() + " "
		}
		_, err := fmt.Fprintf(locked, "%s %s%s\n", e.Time.Format(timeLayout), label, e.Message)
		return err
	}
}

func journalSink(send func(string, journal.Priority, map[string]string) error, fallback sink) sink {
	return func(e zapcore.Entry) error {
		if send(e.Message, priority(e.Level), map[string]string{"SYSLOG_IDENTIFIER": "reaper"}) != nil {
			return fallback(e)
		}
		return nil
	}
}

func priority(level zapcore.Level) journal.Priority {
	switch level {
	case zapcore.DebugLevel:
		return journal.PriDebug
	case zapcore.InfoLevel:
		return journal.PriInfo
	case zapcore.WarnLevel:
		return journal.PriWarning
	case zapcore.ErrorLevel:
		return journal.PriErr
	default:
		return journal.PriCrit
	}
}

// core puts an entry's fields after its message, and hands the line to a sink.
type core struct {
	zapcore.LevelEnabler
	encoder zapcore.Encoder
	sink    sink
}

func newLogger(level zapcore.Level, s sink) *zap.Logger {
	return zap.New(core{level, zapcore.NewConsoleEncoder(zapcore.EncoderConfig{
		MessageKey:       "message",
		ConsoleSeparator: " ",
		SkipLineEnding:   true,
		EncodeDuration:   zapcore.StringDurationEncoder,
		EncodeTime:       zapcore.RFC3339TimeEncoder,
	}), s})
}

func (c core) With(fields []zapcore.Field) zapcore.Core {
	c.encoder = c.encoder.Clone()
	for _, f := range fields {
		f.AddTo(c.encoder)
	}
	return c
}

func (c core) Check(e zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.Enabled(e.Level) {
		return checked.AddCore(e, c)
	}
	return checked
}

func (c core) Write(e zapcore.Entry, fields []zapcore.Field) error {
	line, err := c.encoder.EncodeEntry(e, fields)
	if err != nil {
		return err
	}
	defer line.Free()
	e.Message = strings.ReplaceAll(plain.Text(line.String()), "\n", "; ") // errors.Join makes lines
	return c.sink(e)
}

// Sync has nothing to do: no sink buffers.
func (core) Sync() error { return nil }
