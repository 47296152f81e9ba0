package pause

import (
	"errors"
	"os"
	"path/filepath"
)

const freezeFile = "cgroup.freeze"

// setFrozen returns before the last task has stopped, but no task gets far.
func setFrozen(dir string, frozen bool) error {
	file, err := os.OpenFile(filepath.Join(dir, freezeFile), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	state := "0"
	if frozen {
		state = "1"
	}
	_, err = file.WriteString(state)
	return errors.Join(err, file.Close())
}
