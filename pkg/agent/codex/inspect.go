package codex

import (
	"encoding/json"
	"os"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/children"
	"github.com/reaper/reaper/pkg/proctree"
)

// settle is how long a thread must rest before it is believed, where something
// other than the user could start its next turn: a goal, a subagent or the queue.
const settle = time.Minute

// memo is what one look hands to the next.
type memo struct {
	Format   int                `json:"format"`
	Rollouts map[string]rollout `json:"rollouts"` // by thread id
	Title    title              `json:"title"`
	// FirstMCPCall outlasts the thread that made it.
	FirstMCPCall time.Time `json:"first_mcp_call,omitzero"`
}

const memoFormat = 2

// Inspect implements [agent.Agent].
func (a Agent) Inspect(in agent.Input) agent.Session {
	s := agent.Session{Unfinished: "reaper does not close Codex's windows"}
	if len(in.Tree) == 0 {
		s.Skips.Add(agent.Unreadable, "its process is gone")
		return s
	}
	s.LastActive, s.Launch.Dir = in.Tree[0].Started, in.Tree[0].Dir
	tree := withoutLauncher(in.Tree)
	s.Servers = children.Rules{}.Servers(tree)
	if a.Identify(in.Tree[0]) == agent.Service {
		s.Title, s.InBackground = "Codex's shared daemon", true
		s.Advice = "start Codex with `--no-daemon`, so that each session can be parked"
		s.Skips.Add(agent.Unsupported, "it serves every Codex that was started without --no-daemon, and reaper never stops it")
		return s
	}

	var known memo
	if json.Unmarshal(in.Memo, &known) != nil || known.Format != memoFormat {
		known = memo{}
	}
	threads, err := readThreads(tree[0].ID, known)
	switch {
	case err != nil:
		s.Skips.Add(agent.Unreadable, "its open files cannot be listed: %v", err)
		return s
	case len(threads) == 0:
		explainNoThread(tree[0], &s.Skips)
		return s
	}

	main := chooseMain(threads, &s.Skips)
	next := memo{Format: memoFormat, Rollouts: map[string]rollout{}, Title: readTitle(main.Conversation, known.Title), FirstMCPCall: known.FirstMCPCall}
	for _, t := range threads {
		checkThread(t, t.ID == main.ID, in, &s.Skips)
		if t.rollout.LastActive.After(s.LastActive) {
			s.LastActive = t.rollout.LastActive
		}
		s.Doubts = t.addDoubts(s.Doubts)
		next.Rollouts[t.ID] = t.rollout
		if called := t.rollout.FirstMCPCall; t.sinceLoad(called) && (next.FirstMCPCall.IsZero() || called.Before(next.FirstMCPCall)) {
			next.FirstMCPCall = called
		}
	}
	if checkSaved(threads, in.Now, &s.Skips); s.Skips.Has(agent.Unsaved) {
		s.Skips = s.Skips.Without(agent.NoConversation) // it has one, in memory
	}
	rules := children.Rules{Helpers: in.Helpers, FirstCall: next.FirstMCPCall}
	s.Skips.Merge(rules.Objections(tree))
	s.Servers = rules.Servers(tree)

	s.Conversation, s.Title, s.Version = main.Conversation, next.Title.Text, main.rollout.Version
	s.End = agent.Cursor(main.rollout.Mark.Offset)
	s.Launch = launch(in, main, &s.Skips)
	s.Memo, _ = json.Marshal(next) // Without one, the next look reads from the start.
	return s
}

// withoutLauncher returns the part of tree that begins at the TUI.
func withoutLauncher(tree []proctree.Detail) []proctree.Detail {
	at := slices.IndexFunc(tree, func(p proctree.Detail) bool { return len(p.Argv) > 0 && isBinary(p.Argv[0]) })
	return tree[max(at, 0):]
}

func readThreads(tui proctree.ID, known memo) ([]thread, error) {
	threads, err := loadedThreads(tui)
	for i := range threads {
		if t := &threads[i]; t.Transcript != "" {
			if info, err := os.Stat(t.Transcript); err == nil {
				t.size = info.Size()
			}
			t.rollout = known.Rollouts[t.ID]
			t.rollout.loaded = t.loaded
			t.err = t.rollout.advance(t.Transcript)
		}
	}
	return threads, err
}

func explainNoThread(tui proctree.Detail, skips *agent.Skips) {
	switch line, _ := parseCommandLine(tui.Argv); {
	case line.args.Has("--remote", "--cloud"):
		skips.Add(agent.Unsupported, "its work runs on a remote server, where reaper cannot see it")
	case line.args.Has(noDaemon):
		skips.Add(agent.NoConversation, "it has no thread open")
	default:
		skips.Add(agent.Unsupported, "its work runs in Codex's shared daemon, where reaper cannot see it, "+
			"and leaving would free little; start it with `codex --no-daemon` to have it parked")
	}
}

// chooseMain returns the thread on screen, or if that is in doubt, the newest.
func chooseMain(threads []thread, skips *agent.Skips) thread {
	roots := slices.DeleteFunc(slices.Clone(threads), thread.isSubagent)
	switch {
	case len(roots) == 0:
		skips.Add(agent.Unreadable, "it has only a subagent's thread open")
		roots = threads
	case len(roots) > 1:
		skips.Add(agent.Unreadable, "it has %d threads open, and nothing says which is on screen; "+
			"Codex unloads a thread a minute after it is left", len(roots))
	case roots[0].Transcript == "":
		skips.Add(agent.NoConversation, "no prompt has been sent yet")
	}
	return roots[len(roots)-1]
}

func checkThread(t thread, isMain bool, in agent.Input, skips *agent.Skips) {
	switch {
	case t.Transcript == "":
		return
	case t.err != nil:
		skips.Add(agent.Unreadable, "the rollout of thread %s cannot be read: %v", t.ID, t.err)
	case t.rollout.ID != t.ID:
		skips.Add(agent.Unreadable, "the rollout of thread %s names another thread", t.ID)
	case t.isDamaged():
		skips.Add(agent.Unreadable, "the rollout of thread %s has a line that reaper does not understand", t.ID)
	}

	// The caller's own turn is not Busy, so what it hides needs another code.
	working := agent.Background
	if isMain && !in.Caller {
		working = agent.Busy
	}
	switch {
	case isMain && t.inTurn() && !in.Caller:
		// The rollout does not tell the two apart.
		skips.Add(agent.Busy, "a turn is running, or waiting for an approval")
	case !isMain && t.inTurn():
		skips.Add(agent.Background, "a subagent or another thread is in the middle of a turn")
	case t.isSubagent() && t.justEnded(in.Now):
		skips.Add(agent.Background, "a subagent ended less than a minute ago, and may yet wake its parent")
	case t.rollout.Goal && (t.inTurn() || t.justEnded(in.Now)):
		skips.Add(working, "a goal was active less than a minute ago, and may start another turn")
	}
	if t.mayHaveQueued(in.Now) {
		skips.Add(working, "`codex queue` may have left it a message in the last minute")
	}
	if t.hasOpenCell() {
		skips.Add(agent.Background, "a code-mode cell has not finished")
	}
}

// Sources implements [agent.Agent].
func (Agent) Sources(in agent.Input) []agent.Source {
	if len(in.Tree) == 0 {
		return nil
	}
	threads, err := readThreads(withoutLauncher(in.Tree)[0].ID, memo{})
	if err != nil {
		return []agent.Source{{Name: "thread lock", Problem: err.Error()}}
	}
	var sources []agent.Source
	for _, t := range threads {
		sources = append(sources, agent.Source{Name: "thread lock", Path: t.lock})
		if t.Transcript != "" {
			sources = append(sources, describeRollout(t))
		}
		if readTitle(t.Conversation, title{}).Text != "" {
			sources = append(sources, agent.Source{Name: "index", Path: indexPath(t.Home), Fields: []string{"thread_name"}})
		}
	}
	return sources
}

func describeRollout(t thread) agent.Source {
	source := agent.Source{Name: "rollout", Path: t.Transcript}
	for field, found := range map[string]bool{
		"session_meta":     t.rollout.ID != "",
		"parent_thread_id": t.isSubagent(),
		"cli_version":      t.rollout.Version != "",
		"cwd":              t.rollout.Dir != "",
		"task_started":     !t.rollout.TurnStarted.IsZero() || !t.rollout.TurnEnded.IsZero(),
		"task_complete":    !t.rollout.TurnEnded.IsZero(),
	} {
		if found {
			source.Fields = append(source.Fields, field)
		}
	}
	slices.Sort(source.Fields)
	if t.err != nil {
		source.Problem = t.err.Error()
	} else if !t.rollout.Damaged.IsZero() || !t.rollout.Torn.IsZero() {
		source.Problem = "a line is not an entry that reaper understands"
	}
	return source
}
