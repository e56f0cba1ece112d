package kong

import (
	"testing"
	"time"
)

func TestReloadsTakeAThirdOfTheTimeUnderChurn(t *testing.T) {
	for _, took := range []time.Duration{20 * time.Millisecond, time.Second, time.Minute} {
		// Changes that leave a pause after each reload must not get around it.
		for _, pause := range []time.Duration{0, took / 2, 3 * took / 2} {
			const reloads = 1000
			var p pace
			start := time.Unix(1, 0)
			now := start
			for range reloads {
				now = later(now.Add(pause), p.nextReload).Add(took)
				p.reloaded(now, took)
			}
			if share := float64(reloads*took) / float64(now.Sub(start)); share < 0.33 || share > 0.34 {
				t.Errorf("reloads of %v, at least %v apart, take %.3f of the time", took, pause, share)
			}
		}
	}
}

func TestPaceHoldsBackNoLoneChangeAndNoDelta(t *testing.T) {
	const took = 10 * time.Second
	var p pace
	now := time.Unix(1000, 0)
	p.reloaded(now, took)
	if p.nextReload.After(now) {
		t.Errorf("after one reload, the next waits for %v", p.nextReload.Sub(now))
	}
	now = now.Add(took)
	p.sent(now, 0)
	p.reloaded(now, took)
	if !p.nextReload.After(now) || p.nextDelta.After(now) {
		t.Errorf("after two, the next waits for %v, and a delta for %v", p.nextReload.Sub(now), p.nextDelta.Sub(now))
	}
}
