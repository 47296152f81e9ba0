package worktree

// mountedOn has nothing to add on macOS, where each mount has its own device.
func mountedOn(string) bool { return false }
