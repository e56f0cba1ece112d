package kong

import (
	"slices"
	"sort"
)

// A ledger settles what parts compete for: names, ranks and matches. Under each
// key, which is a digest, it has the questions in the order of their parts. An
// answer depends only on the questions before it, so the oldest object wins, and
// a change to one part casts doubt only on later ones that share a key with it.
type ledger map[uint64][]question

type question struct {
	part *part
	// holder is who claims the key, or zero to be counted under it.
	holder uint64
	answer int
}

// The answers to a claim.
const (
	claimWon    = iota // nobody held the key
	claimShared        // the same holder has it already
	claimLost          // another holder has it
)

func answerAfter(earlier []question, holder uint64) int {
	switch {
	case holder == 0:
		return len(earlier)
	case len(earlier) == 0:
		return claimWon
	case earlier[0].holder == holder:
		return claimShared
	}
	return claimLost
}

// upTo returns how many of the questions are those of parts up to a place.
func upTo(questions []question, place int) int {
	return sort.Search(len(questions), func(i int) bool { return questions[i].part.place > place })
}

// doubt marks the parts that a question which comes or goes at an index may have
// misled. Of the claims to a key only the first matters to the others.
func doubt(questions []question, at int) {
	if at == 0 || at < len(questions) && questions[at].holder == 0 {
		for _, later := range questions[at:] {
			later.part.suspect = true
		}
	}
}

func (l ledger) ask(p *part, key, holder uint64) int {
	questions := l[key]
	at := upTo(questions, p.place)
	doubt(questions, at)
	answer := answerAfter(questions[:at], holder)
	l[key], p.keys = slices.Insert(questions, at, question{p, holder, answer}), append(p.keys, key)
	return answer
}

// stands reports whether a part would get the same answers now.
func (l ledger) stands(p *part) bool {
	for _, key := range p.keys {
		questions := l[key]
		for i := upTo(questions, p.place-1); i < len(questions) && questions[i].part == p; i++ {
			if questions[i].answer != answerAfter(questions[:i], questions[i].holder) {
				return false
			}
		}
	}
	return true
}

// withdraw takes back the questions of some parts, and leaves the parts blank.
func (l ledger) withdraw(parts ...*part) {
	var keys []uint64
	for _, p := range parts {
		keys = append(keys, p.keys...)
		*p = part{item: p.item, place: p.place}
	}
	slices.Sort(keys)
	withdrawn := func(q question) bool { return q.part.keys == nil }
	for _, key := range slices.Compact(keys) {
		first := slices.IndexFunc(l[key], withdrawn)
		if l[key] = slices.DeleteFunc(l[key], withdrawn); len(l[key]) == 0 {
			delete(l, key)
		} else {
			doubt(l[key], first)
		}
	}
}
