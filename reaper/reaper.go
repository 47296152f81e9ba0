// Package reaper finds idle coding-agent sessions and parks them.
//
// Every trigger takes one path: a survey gives each session its reasons to be
// left alone, a pure decision picks among the rest, and one state machine parks
// them. Four rules outrank all else:
//
//  1. When unsure, leave it running, and say why.
//  2. Write first, type second.
//  3. Type only into what was just seen.
//  4. A resumed session is as if it had never been parked.
//
// This package is a facade, and docs/architecture.md describes those behind it. A type
// that is declared here must not become an alias: apidiff takes the move for a break.
package reaper

import (
	"context"
	"os"
	"time"

	"go.uber.org/zap"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/cards"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/park"
	"github.com/reaper/reaper/reaper/internal/report"
	"github.com/reaper/reaper/reaper/internal/resume"
	"github.com/reaper/reaper/reaper/internal/shelve"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// Here is the query that names the session in the tmux pane that this process runs in.
const Here = survey.Here

// MaxMessage is the most bytes that Send takes.
const MaxMessage = resume.MaxMessage

var (
	// ErrNoRoom means that memory is too short to start an agent.
	ErrNoRoom = park.ErrNoRoom
	// ErrNotHere means that Here names no session.
	ErrNotHere = survey.ErrNotHere
	// ErrAwake means that a session needs no waking.
	ErrAwake = resume.ErrAwake
)

// Reaper acts for one user on one machine.
type Reaper struct {
	w     *world.World
	force bool
}

// New returns a Reaper for the given agents.
func New(settings Settings, agents []agent.Agent, state shelf.Shelf, log *zap.Logger) *Reaper {
	return &Reaper{w: world.Real(settings.core(), agents, state, log)}
}

// SetCommand says that this program is a reaper command, which parked panes can run.
// Without one, they are left the agent's own command. command returns the words that
// run it, with the same settings and state, in a shell that may have any of envs. Call
// it before any other method.
func (r *Reaper) SetCommand(command func(envs [][]string) []string) { r.w.Command = command }

// Forced returns a Reaper whose Wake, WakeAll and Send pass the memory gate, and start
// even a session that would not come back as it was.
func (r *Reaper) Forced() *Reaper { return &Reaper{w: r.w, force: true} }

// List says what ParkNow would do, and changes nothing.
func (r *Reaper) List(ctx context.Context, request Request) (Report, error) {
	return reportOf(shelve.List(ctx, r.w, model.Request(request)))
}

// ParkNow runs one pass by both rules. It calls progress, one call at a time, as
// each attempt ends. The error is shelf.ErrLocked if another such pass is under way.
func (r *Reaper) ParkNow(ctx context.Context, request Request, progress func(s Session, done, total int)) (Report, error) {
	return reportOf(shelve.Pass(ctx, r.w, model.Request(request), func(s model.Session, done, total int) { progress(sessionOf(s), done, total) }))
}

// Shelve puts a session away for weeks: it parks it, holds its worktree, removes
// what can be rebuilt, and closes its pane. With an empty query, the session is
// the one that options.From runs in. A session that is parked already gets the rest.
func (r *Reaper) Shelve(ctx context.Context, query string, options ShelveOptions) (Parked, error) {
	return parkedOf(shelve.Session(ctx, r.w, query, model.ShelveOptions(options)))
}

// PlanShelve says what Shelve would do, or why it would refuse, and changes nothing.
func (r *Reaper) PlanShelve(ctx context.Context, query string, options ShelveOptions) (ShelvePlan, error) {
	return shelve.PlanSession(ctx, r.w, query, model.ShelveOptions(options))
}

// Drop takes a session off the shelf without resuming it. Its conversation is left alone.
func (r *Reaper) Drop(ctx context.Context, query string) (Parked, error) {
	return parkedOf(shelve.Drop(ctx, r.w, query))
}

// Import puts on the shelf what cc-park and claude-park have parked. It changes
// none of their files, and runs none of their commands.
func (r *Reaper) Import(ctx context.Context) (Imported, error) {
	done, err := shelve.Import(ctx, r.w)
	return Imported{allParked(done.Added), done.Known, done.Skipped}, err
}

// Gate returns nil if there is room for an agent started from this process. Below
// the refusal line it first parks what it may. With no reading it refuses nothing.
func (r *Reaper) Gate(ctx context.Context) error { return park.Gate(ctx, r.w, r.w.OwnGroup()) }

// Resume readies a session to be resumed by this very process, which should then
// change to the session's directory and become the command. The session stays on
// the shelf until Settle, or a survey, sees it running.
func (r *Reaper) Resume(ctx context.Context, query string, options ResumeOptions) (Parked, agent.Command, error) {
	start, err := resume.Here(ctx, r.w, query, model.ResumeOptions(options), os.Environ())
	return Parked(start.Parked), agent.Command{Env: start.Env, Argv: start.Argv}, err
}

// Become is Resume, and then replaces this process with the session, as its parked
// process was. Just before, it calls starting, which should see to it that Settle is
// called, and Send too if it is given a reply. It returns only an error.
func (r *Reaper) Become(ctx context.Context, query string, options ResumeOptions, starting func(parked Parked, reply string)) error {
	start, err := resume.Here(ctx, r.w, query, model.ResumeOptions(options), os.Environ())
	if err == nil {
		err = os.Chdir(start.Dir)
	}
	if err != nil {
		return err
	}
	return r.become(start, starting)
}

// Exec is Become for a command that names a conversation, as the typed line's does. Only
// a conversation that is open already stops it. With no record, starting is not called.
func (r *Reaper) Exec(ctx context.Context, argv []string, starting func(parked Parked, reply string)) error {
	start, err := resume.Exec(ctx, r.w, argv, os.Environ())
	if err != nil {
		return err
	}
	return r.become(start, starting)
}

func (r *Reaper) become(start resume.Start, starting func(parked Parked, reply string)) error {
	if start.ID != "" {
		starting(Parked(start.Parked), start.Reply)
	}
	return start.Become(func(err error) { r.w.Log.Warnf("warning: %v", err) })
}

// WholeCommand returns the plain command that resumes a session, with the flags that may hold secrets.
func (r *Reaper) WholeCommand(ctx context.Context, query string) (string, error) {
	return resume.WholeCommand(ctx, r.w, query)
}

// Settle waits for the process that set out to resume a session, and takes the
// session off the shelf if it succeeds. If it fails, the session stays parked.
func (r *Reaper) Settle(ctx context.Context, id string, fresh bool) error {
	return resume.Settle(ctx, r.w, id, fresh)
}

// ResumeInTab resumes a session in a new tmux window or iTerm2 tab. It has the
// user's shell there run command, to which it appends the session's id.
func (r *Reaper) ResumeInTab(ctx context.Context, query string, options ResumeOptions, command []string) (Parked, error) {
	return parkedOf(resume.InTab(ctx, r.w, query, model.ResumeOptions(options), command))
}

// Wake resumes a session in the pane where it was parked, and returns once it is
// running. query may also be that pane's id.
func (r *Reaper) Wake(ctx context.Context, query string) (Parked, error) {
	return parkedOf(resume.Wake(ctx, r.w, query, r.force))
}

// WakeAll wakes every session that is parked in a pane, each once the one before
// is running, and calls progress for each. It stops when the gate refuses.
func (r *Reaper) WakeAll(ctx context.Context, progress func(Parked, error)) error {
	return resume.WakeAll(ctx, r.w, r.force, func(p model.Parked, err error) { progress(Parked(p), err) })
}

// WakeIfWatched wakes the session parked in a pane of the tmux server at socket, if
// someone looks at that pane for all of dwell. Anything else is not an error.
func (r *Reaper) WakeIfWatched(ctx context.Context, socket, paneID string, dwell time.Duration) error {
	return resume.WakeIfWatched(ctx, r.w, socket, paneID, dwell)
}

// Send delivers a message to a session, and wakes it first if it is parked. It
// waits so long for an empty input box. On failure the error says where the text is kept.
func (r *Reaper) Send(ctx context.Context, query, text string, timeout time.Duration) error {
	return resume.Send(ctx, r.w, query, text, timeout, r.force)
}

// Restore gives a window to each session whose pane is gone, parked or lost, and
// types its command there. It runs no agent, and starts a tmux server if it must.
// It calls progress for each session.
func (r *Reaper) Restore(ctx context.Context, progress func(Parked, error)) error {
	return resume.Restore(ctx, r.w, func(p model.Parked, err error) { progress(Parked(p), err) })
}

// Status surveys the machine. It types nothing into any agent.
func (r *Reaper) Status(ctx context.Context) (Status, error) {
	status, err := report.Full(ctx, r.w)
	return statusOf(status), err
}

// Glance is a Status that is cheap enough for a status bar: it looks at no
// process and no pane, and takes the sessions from the daemon's last survey.
func (r *Reaper) Glance() Status { return statusOf(report.Glance(r.w)) }

// Daemon returns the daemon's health.
func (r *Reaper) Daemon() DaemonStatus { return DaemonStatus(report.Daemon(r.w, r.w.Store.Snapshot())) }

// Diagnose checks all that parking depends on, and changes nothing. With a query
// it examines that session's files; without, one session of each agent and version.
func (r *Reaper) Diagnose(ctx context.Context, query string) ([]Finding, error) {
	findings, err := report.Diagnose(ctx, r.w, query)
	return each(findings, findingOf), err
}

// Shelf returns the sessions that are waiting to be resumed, the last parked first,
// without their cards. The error may come with entries: it names records that are damaged.
func (r *Reaper) Shelf(ctx context.Context) ([]Entry, error) {
	entries, err := report.Shelf(ctx, r.w)
	return each(entries, entryOf), err
}

// ReadCards gives entries their cards. For speed it reads no transcript, so a card
// that is damaged, or has not been made yet, is empty until Show makes it.
func (r *Reaper) ReadCards(entries []Entry) {
	read := each(entries, func(e Entry) model.Entry { return model.Entry{Parked: model.Parked(e.Parked), Card: e.Card} })
	report.ReadCards(r.w, read)
	copy(entries, each(read, entryOf))
}

// Show returns the session that query names, with its whole card.
func (r *Reaper) Show(ctx context.Context, query string) (Entry, error) {
	entry, err := report.Show(ctx, r.w, query)
	return entryOf(entry), err
}

// Screen returns what a session's pane showed before it was parked, safe to print.
func (r *Reaper) Screen(id string) (string, error) { return report.Screen(r.w, id) }

// Summarize renews a session's card, through the user's own agent. After a failure
// the old summary stays, marked stale.
func (r *Reaper) Summarize(ctx context.Context, query string, depth Depth) (Entry, error) {
	entry, err := cards.Summarize(ctx, r.w, query, cards.Depth(depth))
	return entryOf(entry), err
}

// Why explains the session that query names: every reason that keeps it running and when
// it will be parked, or what parked it. An empty query explains all that are live.
func (r *Reaper) Why(ctx context.Context, query string) ([]Explanation, error) {
	return report.Why(ctx, r.w, query)
}

// Log returns what reaper has done, oldest first, and a function that gives what it has
// done since. A query keeps to one session, and adds each change in why that was left running.
func (r *Reaper) Log(ctx context.Context, query string) (past []shelf.Event, next func() []shelf.Event, err error) {
	return report.Log(ctx, r.w, query)
}

// Names returns what each live or parked session may be called in a query.
func (r *Reaper) Names(ctx context.Context) ([]Name, error) { return report.Names(ctx, r.w) }

// each converts a slice. One that is empty stays so, and not nil, for JSON's sake.
func each[From, To any](all []From, convert func(From) To) []To {
	if all == nil {
		return nil
	}
	converted := make([]To, len(all))
	for i, one := range all {
		converted[i] = convert(one)
	}
	return converted
}
