package lab

import (
	"errors"
	"os"
	"slices"
	"strings"
)

// AcceptGuest takes the virtual machine that scripts/vm boots for the seal around
// real agents: it has no network device and no disk that lasts, and a pid namespace
// inside it would cut the lab off from systemd. Anywhere else it returns an
// error. Call it before [Main] or [Run].
func AcceptGuest() error {
	arguments, err := os.ReadFile("/proc/cmdline")
	if err != nil || !slices.Contains(strings.Fields(string(arguments)), "reaper.lab") {
		return errors.New("this caps and exhausts memory, and so runs only in the guest of make test-vm and make bench-vm")
	}
	namespace, err := os.Readlink("/proc/self/ns/pid")
	if err != nil {
		return err
	}
	return os.Setenv(namespaceVar, namespace)
}
