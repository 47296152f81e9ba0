package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/reaper"
)

func (a *app) resumeCommand() *cobra.Command {
	var options reaper.ResumeOptions
	command := &cobra.Command{
		Use:   "resume [SESSION [REPLY...]]",
		Short: "Resume a parked session in this terminal, or in a new window",
		Long: `Resume a parked session in this terminal, with its own directory, flags and
environment. In the pane where it was parked, pressing Enter does the same.
Words after a whole id are the session's next message.` + hereHelp,
		Args: func(command *cobra.Command, args []string) (err error) {
			if options.Reply, err = replyIn(command, args[min(len(args), 1):]); err != nil {
				return err
			}
			return sessionOrHere(command, args[:min(len(args), 1)])
		},
		ValidArgsFunction: a.completeSession(shelvedSession),
	}
	command.Flags().BoolVar(&options.Fresh, "fresh", false, "start a new conversation from the session's card")
	command.Flags().BoolVar(&options.Force, "force", false, "resume even if memory is short, or outside its memory cap")
	command.Flags().BoolVar(&options.NewEnv, "new-env", false, "give it this shell's environment, not the parked one")
	command.Flags().Func("dir", "go on in `DIR`, to which its folder has been moved", func(dir string) (err error) {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return errors.New("there is no such directory")
		}
		options.Dir, err = filepath.Abs(dir)
		return err
	})
	_ = command.MarkFlagDirname("dir") // the flag is there
	tab := command.Flags().Bool("tab", false, "open a new tmux window or iTerm2 tab for it")
	command.Flags().SetInterspersed(false)
	command.RunE = a.despite(func(ctx context.Context, args []string) error {
		if command.Flags().Changed("help") { // it came after the session
			return command.Help()
		}
		if options.Reply != "" {
			// Or half of a title would be sent as a message.
			if _, err := a.shelf.Load(args[0]); err != nil || *tab {
				return usageError{errors.New("name one session; a reply may follow only a whole id, and not with --tab")}
			}
		}
		return a.resume(ctx, sessionOf(args), options, *tab)
	})
	return command
}

var flagWord = regexp.MustCompile(`^(?:--?[A-Za-z]|--$)`)

// replyIn parses the flags that words begin with, and returns the rest. A reply is
// prose, and a "--fresh" within it is not meant for reaper.
func replyIn(command *cobra.Command, words []string) (string, error) {
	flags, n := command.Flags(), 0
	for flags.ArgsLenAtDash() < 0 && n < len(words) && flagWord.MatchString(words[n]) {
		word := words[n]
		if n++; word == "--" {
			break
		}
		if flag := flags.Lookup(strings.TrimPrefix(word, "--")); flag != nil && flag.NoOptDefVal == "" {
			n = min(n+1, len(words))
		}
	}
	return strings.Join(words[n:], " "), flags.Parse(words[:n])
}

func (a *app) resume(ctx context.Context, query string, options reaper.ResumeOptions, tab bool) error {
	if !tab {
		return a.Become(ctx, query, options, func(parked reaper.Parked, reply string) {
			if parked.Rebuild != "" {
				a.err.Say("%s", parked.Rebuild)
			}
			a.settleLater(parked, options.Fresh, reply)
		})
	}
	// The gate has been passed by the time that this runs.
	command := append(a.commandIn(nil), "resume", "--force")
	if options.Fresh {
		command = append(command, "--fresh")
	}
	if options.NewEnv {
		command = append(command, "--new-env")
	}
	if options.Dir != "" {
		command = append(command, "--dir", options.Dir)
	}
	parked, err := a.ResumeInTab(ctx, query, options, command)
	if err == nil {
		a.out.Say("Resuming %s in a new window.", parked.Name())
	}
	return err
}

// settleLater leaves a reaper behind to take the session off the shelf once it runs,
// and another to send it any reply.
func (a *app) settleLater(parked reaper.Parked, fresh bool, reply string) {
	if reply != "" {
		a.warn(a.detach("send", "--", parked.ID, reply))
	}
	args := []string{"settle", parked.ID}
	if fresh {
		args = append(args, "--fresh")
	}
	a.warn(a.detach(args...))
}

// settleCommand watches a resume from the background, since the reaper that began
// it has become the agent.
func (a *app) settleCommand() *cobra.Command {
	command := &cobra.Command{Use: "settle ID", Hidden: true, Args: cobra.ExactArgs(1)}
	fresh := command.Flags().Bool("fresh", false, "")
	command.RunE = a.despite(func(ctx context.Context, args []string) error { return a.Settle(ctx, args[0], *fresh) })
	return command
}
