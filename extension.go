package konglet

// An Extension adds one of the host's kinds or functions to what is served.
type Extension struct{}

func (c *Config) validateExtensions() error { return nil }
