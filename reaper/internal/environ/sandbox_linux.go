package environ

import (
	"fmt"
	"os"
	"regexp"
)

var restrictions = regexp.MustCompile(`(?m)^(?:NoNewPrivs|Seccomp|Seccomp_filters|CapBnd):.*$`)

// Sandbox says what confines the process pid and not the process outside, or is "".
// What cannot be read of either counts as the same.
func Sandbox(pid, outside int) string {
	differs := func(read func(path string) (string, error), file string) bool {
		its, err := read(fmt.Sprintf("/proc/%d/%s", pid, file))
		usual, usualErr := read(fmt.Sprintf("/proc/%d/%s", outside, file))
		return err == nil && usualErr == nil && its != usual
	}
	for _, namespace := range []string{"net", "mnt", "pid", "user"} {
		if differs(os.Readlink, "ns/"+namespace) {
			return "a " + namespace + " namespace"
		}
	}
	if differs(os.Readlink, "root") {
		return "a chroot"
	}
	if differs(readRestrictions, "status") {
		return "fewer privileges"
	}
	return ""
}

func readRestrictions(path string) (string, error) {
	status, err := os.ReadFile(path)
	return fmt.Sprint(restrictions.FindAllString(string(status), -1)), err
}
