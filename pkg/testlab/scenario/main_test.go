// Package scenario runs reaper end to end, in real tmux with real shells. Every
// test runs with the stand-in (make test) and with the real agent (make
// test-agents), except those named TestStandin… and TestReal…; see package lab.
package scenario

import (
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }
