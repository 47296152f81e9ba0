// Package vm sets up labs on a real kernel with a systemd user manager, inside
// the guest that scripts/vm boots. Its tests are make test-vm, and the contest
// beside it is make bench-vm.
package vm
