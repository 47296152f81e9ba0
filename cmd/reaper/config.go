package main

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) configCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "config",
		Short: "Print the settings in force, and where each came from",
		Args:  cobra.NoArgs,
		RunE: a.with(func(context.Context, []string) error {
			_, err := a.config.WriteTo(a.out)
			return err
		}),
	}
}
