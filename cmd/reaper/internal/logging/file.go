package logging

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
	"gopkg.in/natefinch/lumberjack.v2"
)

const (
	maxFileMiB = 1
	oldFiles   = 2
)

// openBounded opens a log that is rotated. If stderr is that same file, as under
// launchd, it is kept so: a crash would otherwise be written to a file since deleted.
func openBounded(path string, stderr *os.File) (io.Writer, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// lumberjack renames whatever it cannot append to, a folder included.
	file, err := openToAppend(path)
	if err != nil {
		return nil, err
	}
	log := &lumberjack.Logger{Filename: path, MaxSize: maxFileMiB, MaxBackups: oldFiles}
	if isAt(stderr, path) {
		return sharedLog{log, stderr}, file.Close()
	}
	return log, file.Close()
}

// sharedLog is a log that standard error follows from file to file.
type sharedLog struct {
	log    *lumberjack.Logger
	stderr *os.File
}

func (s sharedLog) Write(line []byte) (int, error) {
	n, err := s.log.Write(line)
	if err != nil || isAt(s.stderr, s.log.Filename) {
		return n, err
	}
	current, err := openToAppend(s.log.Filename)
	if err != nil {
		return n, err
	}
	return n, errors.Join(unix.Dup2(int(current.Fd()), int(s.stderr.Fd())), current.Close())
}

func openToAppend(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

func isAt(file *os.File, path string) bool {
	open, openErr := file.Stat()
	named, namedErr := os.Stat(path)
	return openErr == nil && namedErr == nil && os.SameFile(open, named)
}
