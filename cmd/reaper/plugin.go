package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/pkg/agent"
)

func (a *app) pluginCommand() *cobra.Command {
	hosts := map[string]agent.PluginHost{}
	var names []string
	for _, kind := range agents {
		if host, needsOne := kind.(agent.PluginHost); needsOne {
			hosts[kind.Traits().Name], names = host, append(names, kind.Traits().Name)
		}
	}
	change := func(verb, short string, apply func(agent.PluginHost) ([]string, error)) *cobra.Command {
		return &cobra.Command{
			Use: verb + " AGENT", Short: short, Example: "  reaper plugin " + verb + " " + names[0],
			ValidArgs: names, Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
			RunE: a.do(func(_ context.Context, args []string) error {
				files, err := apply(hosts[args[0]])
				for _, file := range files {
					a.out.Say("changed %s", file)
				}
				switch {
				case err != nil:
				case len(files) == 0:
					a.out.Say("Nothing had to change.")
				default:
					a.out.Say("This takes effect when %s next starts.", args[0])
				}
				return err
			}),
		}
	}
	return group("plugin", "Install or remove the plugin that an agent needs to be parked",
		change("install", "Install the plugin, or bring it up to date", agent.PluginHost.InstallPlugin),
		change("remove", "Remove the plugin", agent.PluginHost.RemovePlugin))
}
