package reconcile

import (
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/world"
)

// rescue puts back the swept transcripts of the damaged records that problem names,
// so that the agent's own resume still finds those conversations.
func rescue(w *world.World, problem error) {
	for _, damage := range shelf.Damages(problem) {
		if !w.Store.Swept(damage.Conversation) {
			continue
		}
		if err := w.Store.PutBack(damage.Conversation); err != nil {
			w.Log.Debugf("cannot put back the transcript of %s: %v", damage.ID, err)
		} else {
			w.Log.Infof("put back the transcript of %s, whose record is damaged", damage.ID)
		}
	}
}
