package konglet

type metrics struct{}

func (c *Controller) observeApply(stats ApplyStats) {
	if c.config.OnApply != nil {
		c.config.OnApply(stats)
	}
}
