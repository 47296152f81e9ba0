package pause

// Signs tell who would notice a SIGSTOP.
type Signs struct {
	// Traced is set for a process under a debugger, which is told of its every signal.
	Traced bool
	// JobControl is set for a process that ignores or catches Ctrl-Z, as an
	// interactive shell does. It probably looks out for children that stop.
	JobControl bool
}
