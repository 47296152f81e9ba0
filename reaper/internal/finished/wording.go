package finished

import (
	"regexp"
	"strings"
	"sync"
)

// The lists below are comma-separated regular expressions over normalized prose.
// None may match open-ended text, because a match is logged.
const (
	// Whoever speaks to the reader in a last reply nearly always wants something.
	addressing = `you, yours?, yourself, please, kindly, me, us, we, let's, lmk, feel free, happy to, glad to, thoughts, feedback,
		welcome, want, wants, prefer, preference, wish, say the word, say so, go-ahead, green light, thumbs.up, heads.up,
		someone, somebody, anyone, whoever, whenever, manually, by hand`

	waiting = `a?wait(?:s|ing)?, pending, block(?:ed|ers?|ing), stuck, stand(?:ing)? by, on hold, hold(?:ing)?, held, paus(?:ed|ing),
		stopp(?:ed|ing), until, till, once, as soon as, when, if, unless, whether, otherwise, ready, sign.?off, approvals?, approves?,
		confirmation, decisions?, decide, choice, options?, alternatives?, alternatively, either, for review, in review, under review,
		reviewers?, requested, asked, questions?, unclear, unsure, drafts?, drafted, propos(?:e|ed|als?), plan, recommend(?:s|ed|ations?)?,
		suggest(?:s|ed|ions?)?, assum(?:e|ed|es|ing|ptions?), needs?, needed, requires?, required, must, ha(?:s|ve) to, worth,
		guess(?:ed)?, possibl[ey], probabl[ey], likely, hopefully, maybe, tentative, attempt(?:ed)?,
		pinged, messaged, emailed, notified, contacted, tagged on, assigned, gated, okay to, ok to, good to, safe to`

	promising = `will, (?:i|it|that|they|this)'ll, i'd, i'm, i am, i can, shall, should, would, could, might, may, going to, about to, next,
		later, soon, shortly, tomorrow, tonight, overnight, after(?:wards?)?, before, due, then, meanwhile, meantime, eta, to come, to go, to follow, to be,
		follow.?ups?, to.?dos?, tbd, wip, remain(?:s|ing|der)?, left, outstanding, the rest, still, yet, so far, for now, temporar(?:y|ily),
		partial(?:ly)?, partly, mostly, almost, nearly, half, halfway, (?:phase|step|part|stage|batch|round) (?:\d|one|two|three),
		first (?:pass|part|step|batch|cut), \d{1,4} (?:out )?of (?:the )?\d{1,4}, in progress, under ?way, ongoing, in flight, running, queued,
		scheduled, started, kicked off, launched, triggered, submitted, background, monitor(?:ing)?, watching, polling, auto-merge`

	trouble = `but, bar, barring, minus, save for, modulo, apart from, aside from, other than, only, however, although, though, except, not, cannot, (?:ca|wo|do|does|did|is|are|was|were|has|have|had|could|would|should)n't,
		unable, fail(?:s|ed|ing|ures?)?, errors, denied, refused, rejected, timed out, sorry, unfortunately, skipped, deferred, postponed,
		un(?:tested|verified|resolved|committed|pushed|finished|answered|merged), incomplete, missing, caveats?, warning, caution`

	// Orders count only at the start of a clause, where these words are verbs.
	orders = `run, re-?run, try, retry, check, test, verify, confirm, review, approve, merge, push, pull, deploy, restart, reboot, reload, refresh,
		open, visit, go, click, press, type, enter, paste, copy, send, share, reply, respond, answer, tell, let, say, ping, shout, holler, give,
		take, have, pick, choose, select, add, remove, delete, update, install, apply, log in, sign, provide, attach, upload, drop, put, plug,
		make sure, ensure, remember, note, look, watch, keep, consider, come, get, call, ask, fill, replace, rotate, enable, grant, use`

	// A clause that starts with one of these is work that goes on.
	doing = `(?:check|look|work|mov|proceed|continu|start|updat|fix|try|retry|investigat|build|deploy|test|read|writ|add|leav|hand)ing`

	completion = `done, finished, completed?, fixed, merged, committed, pushed, deployed, released, published, shipped, landed, added, removed,
		deleted, updated, upgraded, renamed, replaced, moved, created, wrote, written, rewrote, implemented, refactored, resolved, reverted,
		rebased, migrated, converted, corrected, bumped, (?:re)?generated, (?:re)?formatted, cleaned, saved, installed, closed, verified,
		restored, extracted, simplified, documented, switched, changed, renewed, patched, pass(?:es|ed)?, green, succeeded, successfully,
		split, squashed, cherry-picked, optimi[sz]ed, translated, configured, applied, unchanged, compiles, cleanly, all set, is live`

	// These are taken out first, though they hold a listed word.
	harmless = `(?:no|zero|0|without) (?:failures|errors|failed), (?:tests|checks) still pass`

	// Code is not read, but for a comment such as these.
	evenInCode = `waiting (?:for|on), todo, fixme, let me know`

	// Common words of languages that can be written without accents.
	foreign = `el, los, las, que, por, para, una, les, est, avec, une, vous, pour, und, ist, nicht, ich, der, das, bitte, wenn, het, een, niet,
		ik, che, il, sono, della, och, att, jeg, ikke, yang, saya, sudah, untuk, nie, jest, hai, ang`
)

// sign is wording that shows that a session has not finished. The first group
// of its pattern is the phrase.
type sign struct {
	meaning string
	pattern *regexp.Regexp
}

type patterns struct {
	signs                         []sign
	completion, harmless, foreign *regexp.Regexp
	evenInCode, sentenceEnd       *regexp.Regexp
	// furniture is what is not a sentence: code, figures, a stock heading.
	furniture *regexp.Regexp
}

// wording is compiled on first use, since most runs of reaper never need it.
var wording = sync.OnceValue(func() patterns {
	const clauseStart = `(?m)(?:^[^a-z§\n]*|[.!:;,)—–] |—| - )(?:(?:now|just|so|and|also|first|simply) )?`
	anywhere := func(list string) *regexp.Regexp { return regexp.MustCompile(`\b` + oneOf(list)) }
	return patterns{
		signs: []sign{
			{"waits on something", anywhere(waiting)},
			{"promises more", anywhere(promising)},
			{"speaks to the reader", anywhere(addressing)},
			{"asks for something", regexp.MustCompile(clauseStart + oneOf(orders))},
			{"tells of work that goes on", regexp.MustCompile(clauseStart + oneOf(doing))},
			{"tells of something undone", anywhere(trouble)},
			{"marks something as open", regexp.MustCompile(`(\[ \]|[☐⏳❌⚠🚧])`)},
		},
		completion:  anywhere(completion),
		harmless:    anywhere(harmless),
		foreign:     anywhere(foreign),
		evenInCode:  anywhere(evenInCode),
		sentenceEnd: regexp.MustCompile(`[.!;]\s|\n|, (?:and|while) (?:the|an?) `),
		furniture:   regexp.MustCompile(`^[^a-z]*(?:summary|changes|results?|verification|tests|what changed)?[^a-z]*$`),
	}
})

func oneOf(list string) string {
	phrases := strings.Split(strings.Join(strings.Fields(list), " "), ", ")
	// A phrase may be wrapped over two lines.
	return `(` + strings.ReplaceAll(strings.Join(phrases, "|"), " ", `\s`) + `)\b`
}
