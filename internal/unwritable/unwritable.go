// Package unwritable tells a full or read-only folder from other failures, so that
// its many symptoms can be reported as one.
package unwritable

import (
	"errors"
	"fmt"
	"syscall"
)

// Err means that the folder is full or read-only.
var Err = errors.New("cannot write")

// Wrap marks such a failure to write path, and words it the same way each time,
// without a temporary file's name. It returns any other error as it is.
func Wrap(path string, err error) error {
	for _, cause := range []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, syscall.EACCES, syscall.EPERM} {
		if errors.Is(err, cause) {
			return fmt.Errorf("%w %s: %w", Err, path, cause)
		}
	}
	return err
}
