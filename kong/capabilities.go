package kong

import "github.com/konglet/konglet"

// capabilities says what a Kong node can do.
func capabilities(p profile) *konglet.Capabilities {
	return &konglet.Capabilities{Ports: p.ports}
}
