package konglet

// loopStats count one loop's reconciles.
type loopStats struct{}

// begin notes that a reconcile has started, and returns what to call when it has ended.
func (s *loopStats) begin() (end func(error)) { return func(error) {} }
