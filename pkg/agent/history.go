package agent

// Cursor is a place in a conversation. It only grows, and zero is the start.
type Cursor int64

// Turn is one prompt or one reply, as text, without tool traffic.
type Turn struct {
	FromUser bool
	Text     string
}

// History is a stretch of a conversation, cut down to what a person would read.
type History struct {
	// Opening is the first prompt of the stretch.
	Opening string
	// Summary is the latest summary that the agent made to compact the conversation.
	Summary string
	// Turns are the most recent ones, oldest first: about 256 KiB of text at most.
	Turns []Turn
	// Todos are the open items of the latest to-do list. A list may be kept as a
	// series of changes, so only the whole conversation is sure to give them all.
	Todos []string
	// Entries counts the conversation entries read, whether or not they gave a turn.
	Entries int
	End     Cursor
}
