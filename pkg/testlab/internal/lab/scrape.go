package lab

import (
	"io"
	"net/http"
	"regexp"
)

var servedAt = regexp.MustCompile(`serving metrics at http://(\S+)/metrics`)

// ServedAt returns the address on which a daemon serves its metrics.
func (p *Process) ServedAt() string {
	p.lab.t.Helper()
	p.WaitLog("/metrics")
	found := servedAt.FindStringSubmatch(p.Log())
	if found == nil {
		p.lab.t.Fatalf("%s has not said where it serves metrics\n%s", p.name, p.Log())
	}
	return found[1]
}

// Exposition returns a daemon's metrics as it serves them.
func (p *Process) Exposition() string {
	p.lab.t.Helper()
	response, err := http.Get("http://" + p.ServedAt() + "/metrics")
	p.lab.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	p.lab.check(err)
	return string(text)
}
