package agent

// Remedy says what the user can do to lift the code, as a clause with what they
// would type in backquotes. It is "" for a code from another release.
func (c Code) Remedy() string { return remedies[c] }

var remedies = map[Code]string{
	Unsupported:    "exit it yourself when you are done with it",
	Suspended:      "run `fg` in its pane",
	Dialog:         "answer or close what it shows",
	Busy:           "wait for its turn to end",
	Background:     "wait for the work to end, or have the agent stop it",
	Scheduled:      "wait, or have the agent cancel what it is waiting for",
	Child:          "end that process, or name it in `survey.helpers` if it may be ended",
	NoConversation: "exit it yourself",
	Unsaved:        "free the disk or mend the file, then `/compact`; if saving is off, `/export` it",
	Draft:          "send the text, or clear the input box",
	Unreadable:     "enlarge its pane if that is small, or else update reaper",
	NotInTmux:      "start it in a tmux pane",
	Worktree:       "exit it yourself, and choose to keep its worktree",
	UnknownFlag:    "start it without that flag, or name its launcher in `@reaper-launcher`",
	MissingFile:    "put back what is missing",
	Kept:           "unset that option, or name the session in `reaper park-now --only`",
	OnScreen:       "switch away from its pane, or type `!reaper park` in it",
	CopyMode:       "leave copy mode",
	Synchronized:   "turn `synchronize-panes` off for its window",
	Backoff:        "wait, or try again at once with `reaper park-now`",
	Active:         "wait, or give `reaper park-now` a shorter `--idle`",
	CPU:            "wait, or raise `survey.cpu_quiet`",
	FirstSight:     "wait for the next survey",
}
