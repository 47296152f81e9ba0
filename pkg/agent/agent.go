// Package agent is what reaper asks of a coding agent. Each package below it
// answers for one agent. They are given processes and screens as values, read
// the agent's own files, and never touch a terminal or keep state.
package agent

import (
	"encoding/json"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
)

// Agent reads one kind of coding agent. Its methods may be called concurrently.
type Agent interface {
	Traits() Traits

	// Identify says what p is to this agent. Every survey asks it about each
	// process that has a terminal, leads a session or bears the agent's name, so it must be cheap.
	Identify(p proctree.Detail) Role

	// Inspect reads all but the screen. What it cannot read is an Unreadable skip.
	Inspect(in Input) Session

	// Sources lists the files that Inspect reads and what it makes of them.
	Sources(in Input) []Source

	// ReadScreen finds the input box, and any sign of work, on a session's screen.
	ReadScreen(s Screen) View

	// ExitHint returns the conversation id that the agent printed last as it
	// left, or "" if text, a pane's plain contents, shows none.
	ExitHint(text string) string

	// Holders returns the live processes that have c open, wherever they run.
	Holders(c Conversation) ([]proctree.ID, error)

	// History reads what was said after from, in bounded memory. Surveys ask it
	// about every parked session, so it must not read what lies before.
	History(c Conversation, from Cursor) (History, error)
}

// Summarizer is an agent that can put one question to a model, without tools
// and without leaving a conversation behind.
type Summarizer interface {
	// Ask returns the command that reads text on its standard input and prints
	// the answer. launch is how the session being summarised is resumed.
	Ask(launch Launch, model, instructions string) Command
}

// Reviser is an agent that writes down, only as it exits, something that changes
// the way back.
type Reviser interface {
	// Revise returns launch as it should now be. end is where c stood before the exit.
	Revise(launch Launch, c Conversation, end Cursor) Launch
}

// Asker is an agent that may ask something before it opens a conversation.
type Asker interface {
	// Question returns the heading of the question on a screen, or "" if there is
	// none. The screen may still be a shell's.
	Question(s Screen) string
}

// Tidier is an agent that remembers its exit command as it does the user's prompts.
type Tidier interface {
	// ForgetExit takes out of the prompt history an exit command that c was given since then.
	ForgetExit(c Conversation, since time.Time) error
}

// PluginHost is an agent that can be read only with a plugin of reaper's. Each
// method leaves the user's other settings alone, and returns the files it changed.
type PluginHost interface {
	InstallPlugin() ([]string, error)
	RemovePlugin() ([]string, error)
}

// Witness is an agent whose files tell how a process ended.
type Witness interface {
	// Ending is told a time at which the process was running. What is older is an earlier one's.
	Ending(c Conversation, process proctree.ID, running time.Time) Ending
}

// Marker is an agent that names its session in the environment of what it starts.
type Marker interface {
	// Mark returns what p's environment says of the session that started it, if anything.
	Mark(p proctree.Detail) (mark Mark, found bool)
}

// Mark names a session by its conversation, its pid or both. A process's
// descendants inherit it, so it shows where one came from and no more.
type Mark struct {
	Conversation
	PID int
}

// Ending is how a session's process ended.
type Ending int

// The endings.
const (
	EndingUnknown Ending = iota
	EndedByUser          // it was given its exit command
	EndedAbruptly        // it had no time to tidy up
)

// Traits are the facts about an agent that do not depend on a session.
type Traits struct {
	// Name is the agent's command, and its name in settings, JSON and metrics.
	Name string
	// ExitCommand is the text that, sent from an empty input box, ends a session.
	ExitCommand string
	// OptIn agents are counted, but parked only when the settings say so.
	OptIn bool
	// CPUQuiet replaces the default CPU allowance per minute, unless it is zero.
	CPUQuiet time.Duration
	// AccountPrefixes begin the names of variables that pick a provider or account.
	AccountPrefixes []string
	// NoPromptOnResume is set if it ignores a prompt on the command line that resumes a conversation.
	NoPromptOnResume bool
	// DirFlag, unless it is "", must name the directory for a conversation to go on in another.
	DirFlag string
	// FixedDir is set if a conversation cannot go on in another directory at all.
	FixedDir bool
}

// Role is what a process is to an agent.
type Role int

const (
	// Stranger is any process that is not one of the two below.
	Stranger Role = iota
	// Interactive is a session, or a launcher whose direct child is the session.
	// Where both are Interactive, the launcher is the root of the session's tree.
	Interactive
	// Service is an agent's own daemon, or a part of one. It is listed and counted on its own,
	// belongs to no session's tree, and is never signalled.
	Service
)

// Input is one look at a session's processes.
type Input struct {
	// Tree is the identified process and its descendants, parents first.
	Tree []proctree.Detail
	// Helpers are the user's patterns for children that are not work: a child
	// whose command line contains one is a helper, with its descendants.
	Helpers []string
	// Caller is set when reaper runs as a command of this very session, and has
	// left its own processes out of Tree. The turn that runs it is then not Busy,
	// but work that this turn hides must still be found.
	Caller bool
	// Memo is Session.Memo from an earlier look at this process, if there was one.
	Memo json.RawMessage
	Now  time.Time
}

// Conversation says where an agent keeps one conversation.
type Conversation struct {
	ID string `json:"id"`
	// Home is the agent's own folder, such as ~/.claude.
	Home string `json:"home"`
	// Transcript is the append-only file that holds the conversation, if one does.
	Transcript string `json:"transcript,omitempty"`
}

// Session is what an agent's records say of one live session.
type Session struct {
	Conversation
	Title   string
	Version string
	// LastActive is the newest of the last conversation entry, the last change
	// of status and the start of the process.
	LastActive time.Time
	// End is where the conversation stands now.
	End   Cursor
	Skips Skips
	// Launch is the way back. Its Dir is set even when the rest cannot be.
	Launch Launch
	// InBackground is set for an agent's own daemon, its workers, and a process that only
	// shows them. Skips then says why it is left, and nothing waives that.
	InBackground bool
	// Advice is then how its user can free it.
	Advice string
	// Servers are the MCP and language servers in its tree, known by how they were started.
	Servers []proctree.ID
	// Doubts are the built-in tools and kinds of entry, used since the process
	// started, that the agent's table lacks. Any of them may have left work pending,
	// so the session waits for the schedule's idle time, and is never signalled.
	Doubts []Unknown
	// ExitBySignal is set when ExitCommand would destroy something, or would not run
	// the built-in command, and SIGTERM would lose nothing. Where neither way out is
	// safe, as with Doubts or MayHideWork, Skips says so.
	ExitBySignal bool
	// MayHideWork is set when the process can hold scheduled work that its
	// records no longer show, so that only ExitCommand's question would reveal it.
	MayHideWork bool
	// Unused is set when Skips has NoConversation only because nothing has been said
	// yet. Launch then starts the session anew, under the same id.
	Unused bool
	// Restless is set when the agent runs a command of the user's again and again, as
	// for a status line, so that the CPU time of its tree is no sign of work.
	Restless bool
	// FinalReply is the reply that ended the last turn, if that turn ended
	// cleanly and nothing followed it. Otherwise Unfinished says why not.
	FinalReply string
	Unfinished string
	// Memo lets the next Inspect read only what is new. It is small, opaque and
	// safe to lose, and may be stored at mode 0600 for another reaper to use.
	Memo json.RawMessage
}

// Unknown is something that an agent showed, and that its tables lack.
type Unknown struct {
	Kind UnknownKind
	// Name is the agent's own word for it, and never the user's text.
	Name string
}

// UnknownKind says which table lacks an item.
type UnknownKind string

// The kinds of unknown item.
const (
	UnknownTool   UnknownKind = "tool"
	UnknownEntry  UnknownKind = "entry"
	UnknownFooter UnknownKind = "footer"
)

// Launch is how to start a session again.
type Launch struct {
	Dir string `json:"dir"`
	// Env holds NAME=value for the few non-secret variables that resuming needs.
	Env []string `json:"env,omitempty"`
	// Resume is the argv that brings the conversation back.
	Resume []string `json:"resume"`
	// Fresh is the argv that starts a new conversation with the same flags. An
	// opening prompt can be appended to it as one more argument.
	Fresh []string `json:"fresh,omitempty"`
	// Launcher, if there is one, is run in place of the program in Resume and Fresh.
	Launcher []string `json:"launcher,omitempty"`
	// Environment names what reaper has stored of the process's environment, if anything.
	Environment string `json:"environment,omitempty"`
	// Caveats say, each in a short sentence, what will not be as it was.
	Caveats []string `json:"caveats,omitempty"`
}

// Command is a program to run without a shell.
type Command struct {
	Env  []string // added to the caller's
	Argv []string
}

// Source is one of the agent's files, as "reaper doctor" reports it.
type Source struct {
	Name   string // such as "registry" or "transcript"
	Path   string
	Fields []string // the fields or kinds of entry that were recognised
	// Problem says what was not understood, or is "".
	Problem string
}
