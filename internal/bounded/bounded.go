// Package bounded reads files that anything may have written, in bounded time and memory.
package bounded

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/reaper/reaper/internal/units"
)

// Small is the limit of a file that has none of its own. docs/safety.md states it.
const Small = 16 << 20

// ErrTooLarge means that a file is past its limit.
var ErrTooLarge = errors.New("too large")

// ReadFile returns a regular file of limit bytes at most. It reads nothing of any other.
func ReadFile(path string, limit int64) ([]byte, error) {
	// Opening a pipe would otherwise wait for its writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is %w: it holds %s, and the limit is %s", path, ErrTooLarge, units.Size(info.Size()), units.ExactSize(limit))
	}
	data := make([]byte, info.Size())
	n, err := io.ReadFull(file, data)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil // it has been cut since
	}
	return data[:n], err
}
