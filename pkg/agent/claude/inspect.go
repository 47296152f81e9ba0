package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/children"
	"github.com/reaper/reaper/pkg/proctree"
)

const (
	// memoVersion must change with the meaning of anything in a memo.
	memoVersion = 2
	// settling is how soon after a start or a cancelled /exit the status follows.
	settling = 5 * time.Second
)

// memo is what one look at a process leaves for the next.
type memo struct {
	Version      int         `json:"version"`
	Process      proctree.ID `json:"process"`
	Conversation string      `json:"conversation"`
	// Switched is set once the process has been seen in two conversations.
	Switched  bool      `json:"switched,omitzero"`
	Digest    digest    `json:"digest"`
	Subagents subagents `json:"subagents,omitzero"`
}

// look is everything that was read about one session.
type look struct {
	agent.Input
	memo
	// own is Tree from the process that holds the session, below any launcher.
	own          []proctree.Detail
	line         commandLine
	entry        registration
	conversation agent.Conversation
	statement    statement

	registryErr, transcriptErr, subagentsErr error
}

// Inspect implements agent.Agent.
func (Agent) Inspect(in agent.Input) agent.Session {
	if len(in.Tree) == 0 {
		return agent.Session{Skips: agent.Skips{{Code: agent.Unreadable, Detail: "there is no process"}}}
	}
	if what := backgroundPart(in.Tree[0]); what != noPart {
		return inspectBackground(what, in)
	}
	l := takeLook(in)
	rules := children.Rules{Helpers: in.Helpers, FirstCall: l.Digest.FirstMCPCall}
	configured := l.defaults()
	session := agent.Session{
		Conversation: l.conversation,
		Title:        l.title(),
		Version:      l.entry.Version,
		LastActive:   l.lastActive(),
		End:          agent.Cursor(l.Digest.End),
		Skips:        rules.Objections(configured.withoutStatusLine(l.own)),
		Servers:      rules.Servers(l.own),
		Restless:     configured.StatusLine.Command != "",
		Launch:       agent.Launch{Dir: cmp.Or(l.entry.Cwd, l.own[0].Dir)},
	}
	session.Skips.Merge(l.objections(session.Skips.Has(agent.Child)))
	session.FinalReply, session.Unfinished = l.Digest.Turn.outcome()
	if l.Digest.halfWritten || l.Digest.problem() != "" || l.transcriptErr != nil {
		session.FinalReply, session.Unfinished = "", "the transcript could not be read to its end"
	}
	if l.entry.ParkedJobID != "" {
		// The conversation that it names is an old copy, and no way back.
		session.InBackground, session.Advice = true, closeView
		return session
	}
	if l.conversation.ID == "" {
		return session
	}

	launch, skips := l.launch(configured)
	session.Launch = launch
	session.Skips.Merge(skips)
	session.Doubts = l.Digest.Doubts.all()
	session.MayHideWork = l.mayHaveSwitched() && !l.stated()
	l.chooseExit(&session)
	session.Unused = l.unused()
	session.Memo, _ = json.Marshal(l.memo) // a memo is safe to lose
	return session
}

func takeLook(in agent.Input) *look {
	root := in.Tree[0]
	l := &look{Input: in, line: parseCommandLine(root.Argv)}
	l.findOwn()
	if l.registryErr == nil {
		l.registryErr = l.entry.check()
	}
	if !validID(l.entry.SessionID) {
		return l
	}
	l.conversation = l.entry.conversation()
	l.recall()
	l.statement = readStatement(l.entry, l.Digest.Since)
	if l.conversation.Transcript == "" {
		l.Digest = l.Digest.restarted()
		return l
	}
	if l.transcriptErr = l.Digest.verify(l.conversation.Transcript); l.transcriptErr != nil {
		l.Digest = l.Digest.restarted()
	}
	l.subagentsErr = l.Subagents.update(subagentsDir(l.conversation.Transcript), &l.Digest, l.entry.Status == "idle" || l.Caller)
	return l
}

// findOwn finds the registered process: the root, or a launcher's child.
func (l *look) findOwn() {
	root := l.Tree[0]
	l.own = l.Tree
	if l.entry, l.registryErr = findRegistration(root); !errors.Is(l.registryErr, errUnregistered) {
		return
	}
	for i, p := range l.Tree {
		if p.Parent != root.PID {
			continue
		}
		if entry, err := findRegistration(p); err == nil && entry.interactive() {
			l.own, l.entry, l.registryErr = slices.Concat(l.Tree[i:i+1], l.Tree[1:i], l.Tree[i+1:]), entry, nil
			return
		}
	}
}

// recall takes from the last look whatever still applies.
func (l *look) recall() {
	p := l.own[0]
	last, usable := decodeMemo(l.Memo)
	if !usable || last.Process != p.ID {
		// A step of the clock can move either time. The earlier misses no work.
		since := l.entry.StartedAt.time()
		if since.IsZero() || !p.Started.IsZero() && p.Started.Before(since) {
			since = p.Started
		}
		last = memo{Conversation: l.conversation.ID, Digest: digest{Since: since}}
	}
	if last.Conversation != l.conversation.ID {
		next := last.Digest.restarted()
		next.Choices = last.Digest.Choices
		last = memo{Switched: true, Digest: next}
	}
	last.Version, last.Process, last.Conversation = memoVersion, p.ID, l.conversation.ID
	l.memo = last
}

// decodeMemo takes from a memo of another version only what no transcript can tell again.
func decodeMemo(data json.RawMessage) (m memo, usable bool) {
	if json.Unmarshal(data, &m) == nil && m.Version == memoVersion {
		return m, true
	}
	// A field of another shape does not keep the others from being decoded.
	kept := memo{Process: m.Process, Conversation: m.Conversation, Switched: m.Switched, Digest: digest{Since: m.Digest.Since}}
	return kept, !kept.Digest.Since.IsZero()
}

// objections returns the reasons in the registry and the transcript.
func (l *look) objections(hasChildren bool) agent.Skips {
	var skips agent.Skips
	if errors.Is(l.registryErr, errUnregistered) {
		skips.Add(agent.NoConversation, "it has not registered a session")
		return skips
	}
	if l.registryErr != nil {
		skips.Add(agent.Unreadable, "registry entry: %v", l.registryErr)
	}
	switch {
	case l.entry.ParkedJobID != "":
		skips.Add(agent.Background, "its conversation has moved to Claude Code's daemon, as %s, and goes on if you close this pane", jobName(l.entry.ParkedJobID))
		return skips
	case l.entry.Status == "waiting":
		skips.Add(agent.Dialog, "it is waiting for an answer")
	case l.entry.Status == "shell":
		skips.Add(agent.Background, "a background shell or monitor is running")
	case l.entry.Status == "busy" && !l.Caller:
		skips.Add(agent.Busy, "a turn or a background agent is running")
	case l.Digest.Turn.Open && l.Digest.Newest.After(l.entry.StatusUpdatedAt.time()) && !l.Caller:
		// In its first seconds, a process can run a whole turn without leaving "idle".
		skips.Add(agent.Busy, "its transcript shows a turn under way")
	}
	skips.Merge(l.pending(hasChildren))
	if l.conversation.ID != "" && l.remotelyControlled() {
		skips.Add(agent.UnknownFlag, remoteControl)
	}
	if why := l.unsaved(); why != "" {
		skips.Add(agent.Unsaved, "%s", why)
	}
	if problem := cmp.Or(describe(l.transcriptErr), l.Digest.problem(), describe(l.subagentsErr)); problem != "" {
		skips.Add(agent.Unreadable, "transcript: %s", problem)
	} else if l.conversation.ID != "" && l.Digest.End == 0 && !skips.Has(agent.Unsaved) {
		skips.Add(agent.NoConversation, "nothing has been said yet")
	}
	return skips
}

// pending returns the work that would go on, or begin, if the session were left alone.
func (l *look) pending(hasChildren bool) agent.Skips {
	var skips agent.Skips
	idle := l.entry.Status == "idle" && !l.Caller
	if kind := l.Digest.Work.running(l.Now, hasChildren, idle); kind != "" && (!idle || !l.stated()) {
		skips.Add(agent.Background, "a background %s is running", kind)
	}
	if what := cmp.Or(l.Digest.Work.scheduled(l.Digest.Since, l.Now), l.Digest.Waits.pending(l.entry, l.Now)); what != "" {
		skips.Add(agent.Scheduled, "%s", what)
	}
	skips.Merge(l.statement.objections(l.Now))
	skips.Merge(durableJobs(l.entry, l.own[0].Getenv("PWD")))
	return skips
}

// stated reports whether the process has itself listed all of its tasks and schedules.
func (l *look) stated() bool { return l.statement.complete(l.conversation.ID, &l.Digest) }

// unsaved says why a resume would not bring back the whole conversation, or is "".
func (l *look) unsaved() string {
	// A reply is dated after its prompt was entered. The prompt's own entry need not be.
	written := l.Digest.Written
	if l.Digest.Turn.MessageID == "" {
		written = written.Add(settling)
	}
	prompted, resting := l.entry.PromptedAt.time(), l.entry.Status == "idle" || l.entry.Status == "shell"
	switch {
	case l.Digest.Chain.Missing != "":
		return "its transcript has a gap, and a resume would lose all that came before"
	case l.transcriptErr != nil:
	case l.Digest.halfWritten && resting: // or else it may be writing now
		return "the last entry of its transcript is cut short"
	case prompted.After(written) && (resting || l.Caller || l.Now.Sub(prompted) > settling):
		// A "!" command, such as the one that runs reaper, is no prompt.
		return "its last turn is not in its transcript"
	}
	return ""
}

func (l *look) title() string {
	if l.entry.NameSource == "user" && l.entry.Name != "" {
		return l.entry.Name
	}
	return cmp.Or(l.Digest.CustomTitle, l.Digest.AITitle)
}

func (l *look) lastActive() time.Time {
	status := l.entry.StatusUpdatedAt.time()
	if status.Sub(l.Digest.ExitAt).Abs() < settling && l.entry.Status != "busy" {
		status = time.Time{} // the change came of cancelling /exit's question
	}
	// Since is the process's start as it was first read. A second reading can be a little later.
	return latest(cmp.Or(l.Digest.Since, l.own[0].Started), status, l.Digest.Newest, l.Subagents.Newest)
}

// mayHaveSwitched reports whether the process may have had another conversation
// open, whose schedules would live on in it.
func (l *look) mayHaveSwitched() bool {
	if l.Switched || l.Digest.Switched || l.entry.SessionSince.time().Sub(l.entry.StartedAt.time()) > settling {
		return true
	}
	if id := l.line.namedID(); id != "" {
		return !strings.EqualFold(id, l.conversation.ID)
	}
	// /resume leaves no entry. All that shows is an older conversation that this
	// process has not added to, and was not told to open or has since been used.
	older := !l.Digest.Oldest.IsZero() && l.Digest.Oldest.Before(l.Digest.Since)
	opened := l.line.args.Has("--continue", "--resume", "--from-pr", "--teleport")
	used := l.entry.StatusUpdatedAt.time().Sub(l.entry.StartedAt.time()) > settling
	return older && !l.Digest.Began && (used || !opened)
}

func describe(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
