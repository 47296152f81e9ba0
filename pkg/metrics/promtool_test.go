//go:build monitoring

package metrics

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "promtool", args...)
	command.Stdin = strings.NewReader(stdin)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", strings.Join(args, " "), err, output)
	}
}

func TestPromtoolAcceptsTheScrape(t *testing.T) {
	promtool(t, scrape(t, quiet()), "check", "metrics")
}

func TestPromtoolAcceptsTheExamples(t *testing.T) {
	promtool(t, "", "check", "config", "../../contrib/prometheus/prometheus.yml")
	promtool(t, "", "check", "rules", "--lint-fatal", alertsFile)
}

func TestAlertsFire(t *testing.T) {
	promtool(t, "", "test", "rules", alertTestsFile)
}

// A minute's scrapes of a daemon that has done nothing must give every query a
// number, so that an empty panel always means a fault.
func TestEveryQueryHasDataOnAQuietDaemon(t *testing.T) {
	var test strings.Builder
	test.WriteString("tests:\n- interval: 1s\n  input_series:\n")
	for line := range strings.Lines(scrape(t, quiet())) {
		if series, value, _ := strings.Cut(strings.TrimSpace(line), " "); strings.HasPrefix(series, "reaper_") {
			name, labels, _ := strings.Cut(strings.TrimSuffix(series, "}"), "{")
			fmt.Fprintf(&test, "  - {series: %q, values: %s+0x60}\n", name+`{instance="box",`+labels+"}", value)
		}
	}
	test.WriteString("  promql_expr_test:\n")
	variables := strings.NewReplacer("$instance", ".+", "$__range", "1h", "$__interval", "2m")
	for _, p := range panels(t) {
		for _, target := range p.Targets {
			hasNumber := fmt.Sprintf("count((%s) > -Inf) > bool 0", variables.Replace(target.Expr))
			fmt.Fprintf(&test, "  - {expr: %q, eval_time: 1m, exp_samples: [{labels: '{}', value: 1}]}\n", hasNumber)
		}
	}
	path := filepath.Join(t.TempDir(), "queries.yml")
	if err := os.WriteFile(path, []byte(test.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	promtool(t, "", "test", "rules", path)
}
