package agent

// Screen is the visible part of a pane at one instant.
type Screen struct {
	// Text is the rows with their attributes, as "tmux capture-pane -p -e" prints them.
	Text             string
	Width, Height    int
	CursorX, CursorY int
	CursorVisible    bool
	Title            string
}

// View is what a screen shows.
type View struct {
	// HasBox is set when the cursor is in the agent's true input box.
	HasBox bool
	// Input is exactly what the user, or reaper, has put in that box: "" when it
	// is empty or shows a hint. Spaces count, and rows are joined with "\n".
	Input string
	// AtEnd is set when the cursor follows the last character of Input.
	AtEnd bool
	// AsksPermission is set when the screen shows a mode in which permissions are not bypassed.
	AsksPermission bool
	// Above is the number of rows above the box and its frame.
	Above int
	// Skips holds every reason that the screen gives, apart from text in Input:
	// no box, a stashed draft, another input mode, a footer that shows work.
	Skips Skips
	// Unknown are the footer's items that the agent's table lacks. Skips then holds Unreadable.
	Unknown []Unknown
	// ExitQuestion is set when the agent is asking whether to go on with its
	// exit, which Escape cancels. It says what the exit would have cost.
	ExitQuestion *Skip
}

// Objections returns every reason that v gives to leave the session alone.
func (v View) Objections() Skips {
	skips := v.Skips
	if v.Input != "" {
		skips.Add(Draft, "the input box holds unsent text")
	}
	return skips
}
