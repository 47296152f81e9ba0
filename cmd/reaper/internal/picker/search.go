package picker

import (
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"
)

// search returns the rows that match every word of query, the best first.
func search(rows []*row, query string) []*row {
	matches := slices.Clone(rows)
	scores := map[*row]int{}
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		matches = slices.DeleteFunc(matches, func(r *row) bool {
			score, ok := r.score(word)
			scores[r] += score
			return !ok
		})
	}
	slices.SortStableFunc(matches, func(a, b *row) int { return scores[b] - scores[a] })
	return matches
}

// score rates all exact matches alike, above any fuzzy one, so that among them
// the caller's order holds.
func (r *row) score(word string) (score int, ok bool) {
	const (
		exact = 1 << 20
		// Shorter prefixes of an id, such as "add", are words too often.
		minIDPrefix = 4
	)
	if strings.Contains(r.words, word) || len(word) >= minIDPrefix && strings.HasPrefix(strings.ToLower(r.item.ID), word) {
		return exact, true
	}
	if found := fuzzy.FindNoSort(word, []string{r.words}); len(found) > 0 {
		return min(found[0].Score, exact/2), true
	}
	return 0, false
}
