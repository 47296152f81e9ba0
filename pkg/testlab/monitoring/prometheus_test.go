//go:build monitoring

package monitoring

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

const contrib = "../../../contrib"

// prometheus is a server on loopback.
type prometheus struct {
	t       *testing.T
	lab     *lab.Lab
	address string
}

var listening = regexp.MustCompile(`Listening on"? address=(127\.0\.0\.1:\d+)`)

// startPrometheus runs the example configuration, made faster and pointed at the targets.
func startPrometheus(t *testing.T, l *lab.Lab, targets ...string) prometheus {
	t.Helper()
	example := strings.NewReplacer("127.0.0.1:17327", strings.Join(targets, `", "`), "15s", "250ms")
	config := l.WriteFile("prometheus.yml", example.Replace(readExample(t, "prometheus.yml"))+"global: {evaluation_interval: 250ms}\n")
	l.WriteFile("alerts.yml", readExample(t, "alerts.yml"))

	server := l.Start(l.Command(program(t, "prometheus"), "--config.file", config,
		"--storage.tsdb.path", filepath.Join(l.Home, "data"), "--web.listen-address", "127.0.0.1:0"))
	server.WaitLog("Server is ready")
	l.Until("Prometheus to name its port", func() bool { return listening.MatchString(server.Log()) })
	return prometheus{t, l, listening.FindStringSubmatch(server.Log())[1]}
}

func readExample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(contrib, "prometheus", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func program(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%v; make test-monitoring sets it up", err)
	}
	return path
}

// query returns the value of each series that expr gives now.
func (p prometheus) query(expr string) (values []float64) {
	p.t.Helper()
	response, err := http.PostForm("http://"+p.address+"/api/v1/query", url.Values{"query": {expr}})
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct {
			Result []struct{ Value [2]json.RawMessage } // the time, and the value as a string
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || answer.Error != "" {
		p.t.Fatalf("%s: %s (%v)", expr, answer.Error, err)
	}
	for _, series := range answer.Data.Result {
		value, err := strconv.ParseFloat(strings.Trim(string(series.Value[1]), `"`), 64)
		if err != nil {
			p.t.Fatalf("%s: %v", expr, err)
		}
		values = append(values, value)
	}
	return values
}

func (p prometheus) waitFor(expr string, want float64) {
	p.t.Helper()
	p.lab.Until(fmt.Sprint(expr, " to be ", want), func() bool { return slices.Equal(p.query(expr), []float64{want}) })
}
