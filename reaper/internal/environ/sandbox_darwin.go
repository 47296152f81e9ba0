package environ

// Sandbox says what confines the process pid and not the process outside, or is "".
// macOS has no public call that tells.
func Sandbox(_, _ int) string { return "" }
