package kong

import "time"

// A pace says when one Kong may be sent the next change. Its zero value allows one at once.
//
// A whole push keeps Kong's workers from their requests for about as long as it takes. Each
// adds three times that to a debt, which time pays off. Pushes wait while the debt is high,
// so that under churn they take a third of the time, and the odd change still goes at once.
type pace struct {
	// nextReload is for a whole push, and nextDelta for a change that costs Kong little.
	nextReload, nextDelta time.Time
	// paidOff is when the debt will be gone.
	paidOff time.Time
}

const (
	// reloadShare is the inverse of the share of the time that reloads may take.
	reloadShare = 3
	// debtAllowed is how much may be owed besides what the last push has added.
	debtAllowed = time.Second
)

// sent notes that Kong took something at that time, and must be left alone for the gap.
func (p *pace) sent(at time.Time, gap time.Duration) {
	p.nextDelta = at.Add(gap)
	p.nextReload = later(p.nextReload, p.nextDelta)
}

// retryAt notes that Kong took nothing, and may be sent anything from that time on.
func (p *pace) retryAt(at time.Time) { p.nextReload, p.nextDelta = at, at }

// reloaded notes work that ended at that time.
func (p *pace) reloaded(at time.Time, took time.Duration) {
	p.paidOff = later(p.paidOff, at.Add(-took)).Add(reloadShare * took)
	p.nextReload = later(p.nextReload, p.paidOff.Add(-(reloadShare-1)*took-debtAllowed))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
