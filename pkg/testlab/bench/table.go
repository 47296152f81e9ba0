package main

import (
	"encoding/json"
	"fmt"
	"os"
	"text/tabwriter"
)

// row is one line of the table.
type row struct {
	Measure, Figure, Target string
	Met                     bool
}

// report gives a figure that may be at most limit. note holds what it was worked out from.
func (b *bench) report(measure string, figure, limit float64, unit, note string) {
	r := row{
		Measure: measure, Met: figure <= limit,
		Figure: fmt.Sprintf("%.3g %s", figure, unit), Target: fmt.Sprintf("≤ %.3g %s", limit, unit),
	}
	if note != "" {
		r.Figure += " (" + note + ")"
	}
	b.check(json.NewEncoder(os.Stdout).Encode(r))
}

func printTable(rows []row) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MEASURE\tFIGURE\tTARGET\tRESULT")
	for _, r := range rows {
		result := "missed"
		if r.Met {
			result = "met"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", r.Measure, r.Figure, r.Target, result)
	}
	return table.Flush()
}
