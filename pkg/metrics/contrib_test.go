package metrics

import (
	"bytes"
	"encoding/json"
	"errors"
	"image"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/plugins"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const (
	dashboardFile  = "../../contrib/grafana/reaper.json"
	alertsFile     = "../../contrib/prometheus/alerts.yml"
	alertTestsFile = "../../contrib/prometheus/alerts_test.yml"
	manualFile     = "../../docs/monitoring.md"
)

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// panel is the parts of a panel that the SDK does not check.
type panel struct {
	ID                       int
	Type, Title, Description string
	Datasource               struct{ UID string }
	GridPos                  struct{ X, Y, W, H int }
	Targets                  []struct{ RefID, Expr string }
}

func panels(t *testing.T) []panel {
	t.Helper()
	var board struct{ Panels []panel }
	if err := json.Unmarshal(read(t, dashboardFile), &board); err != nil || len(board.Panels) == 0 {
		t.Fatalf("%d panels, error %v", len(board.Panels), err)
	}
	return board.Panels
}

//nolint:staticcheck // the SDK prefers schema v2, which older Grafanas cannot import
func decodeStrictly(data []byte) (dashboard.Dashboard, error) {
	plugins.RegisterDefaultPlugins()
	var board dashboard.Dashboard
	err := board.UnmarshalJSONStrict(data)
	if list, ok := errors.AsType[cog.BuildErrors](err); ok && len(list) == 0 { // the SDK's form of success
		err = nil
	}
	return board, err
}

func TestDashboardFitsGrafanasSchema(t *testing.T) {
	data := read(t, dashboardFile)
	board, err := decodeStrictly(data)
	if err != nil {
		t.Fatal(err)
	}
	var variables []string
	for _, variable := range board.Templating.List {
		variables = append(variables, variable.Name)
	}
	if want := []string{"datasource", "instance"}; !slices.Equal(variables, want) {
		t.Errorf("variables %v, want %v", variables, want)
	}
	if _, err := decodeStrictly(bytes.Replace(data, []byte(`"colorMode"`), []byte(`"colourMode"`), 1)); err == nil {
		t.Error("a misspelt option passed, so the check proves nothing")
	}
}

func TestPanelsFitTheGrid(t *testing.T) {
	placed := map[int]image.Rectangle{}
	for _, p := range panels(t) {
		area := image.Rect(0, 0, p.GridPos.W, p.GridPos.H).Add(image.Pt(p.GridPos.X, p.GridPos.Y))
		if area.Empty() || area.Min.X < 0 || area.Max.X > 24 {
			t.Errorf("%q is at %v, outside the 24 columns", p.Title, area)
		}
		for id, other := range placed {
			if id == p.ID || area.Overlaps(other) {
				t.Errorf("%q has the id or the place of panel %d", p.Title, id)
			}
		}
		placed[p.ID] = area
	}
}

func TestPanelsFollowTheVariables(t *testing.T) {
	for _, p := range panels(t) {
		if p.Type == "row" {
			continue
		}
		if !slices.Contains([]string{"stat", "bargauge", "timeseries"}, p.Type) {
			t.Errorf("%q has the unknown type %q", p.Title, p.Type)
		}
		if p.Datasource.UID != "${datasource}" || p.Description == "" || len(p.Targets) == 0 {
			t.Errorf("%q needs the data source variable, a description and a query", p.Title)
		}
		for _, target := range p.Targets {
			selectors := len(metricName.FindAllString(target.Expr, -1))
			if selectors == 0 || strings.Count(target.Expr, `{instance=~"$instance"`) != selectors {
				t.Errorf("%q, query %s: every metric must be filtered by instance: %q", p.Title, target.RefID, target.Expr)
			}
		}
	}
}

var metricName = regexp.MustCompile(`\breaper_\w+`)

func TestOnlyRealMetricsAreNamed(t *testing.T) {
	exported := metricName.FindAllString(scrape(t, quiet()), -1)
	for _, path := range []string{dashboardFile, alertsFile, alertTestsFile, manualFile} {
		for _, name := range metricName.FindAllString(string(read(t, path)), -1) {
			if !slices.Contains(exported, name) {
				t.Errorf("%s names %s, which the daemon does not export", path, name)
			}
		}
	}
}

func TestEveryMetricIsInTheManual(t *testing.T) {
	families, err := quiet().registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	manual := string(read(t, manualFile))
	for _, family := range families {
		if name := family.GetName(); metricName.MatchString(name) && !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("%s is not in %s", name, manualFile)
		}
	}
}

func TestEveryAlertIsTestedAndInTheManual(t *testing.T) {
	alerts := regexp.MustCompile(`- alert: (\w+)`).FindAllSubmatch(read(t, alertsFile), -1)
	if len(alerts) == 0 {
		t.Fatal("no alerts")
	}
	for _, path := range []string{alertTestsFile, manualFile} {
		for _, alert := range alerts {
			if !bytes.Contains(read(t, path), alert[1]) {
				t.Errorf("%s is not in %s", alert[1], path)
			}
		}
	}
}
